"""Judging the credits in the results.

The winners are taken as announced, so a wrong winner is not reported a second time here. Open in
the original: whether GAME_WON counts the winner's own stake, what becomes of a remainder, and
whether a pot without a winner goes to the next deal or to the next series of three.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gamehall.check.scoresheet import Failed, NotObserved
from gamehall.text import counted
from poker.check.dealing import SERIES
from poker.check.games import CheckedRoom, Game

_GROSS = "the winner's share of the pot, its own stake included"
_NET = "the winner's share of the pot, less its own stake"
_OTHERS = "the winner's share of what the others staked"
_NEXT_GAME = "goes to the next game"
_NEXT_SERIES = "goes to the next series of three deals"
_ROUNDING = 0.011  # Of an amount written with two decimals.


class Pot(NamedTuple):
    """What a game has inherited from the earlier ones in its room."""

    game: Game
    unwon: list[Game]  # Their stakes are due in this game.
    waiting: list[Game]  # Their stakes are due later, if the server plays in series.
    remainder: int  # At most this much is left over from split pots.
    may_be_lost: bool  # The room has been empty in between.

    @property
    def carried(self) -> int:
        return sum(sum(game.stakes.values()) for game in self.unwon)


def pots(room: CheckedRoom, carry: str = _NEXT_GAME) -> Iterator[Pot]:
    """The games of `room`, for as long as its pot can be known."""
    unwon: list[Game] = []
    waiting: list[Game] = []
    remainder, emptied = 0, False
    for game in itertools.takewhile(_is_accountable, room.games):
        if carry == _NEXT_GAME or game.number % SERIES == 0:
            unwon, waiting = [*unwon, *waiting], []
        emptied = bool(unwon) and (emptied or game.number == 0)
        yield Pot(game, unwon, waiting, remainder, emptied)
        if game.winners:
            # A remainder too may wait for the next series, so it is never taken to be gone.
            unwon, remainder = [], remainder + len(game.winners) - 1
        else:
            waiting = [*waiting, game]


def _is_accountable(game: Game) -> bool:
    complete = len(game.results) == len(game.deals) or (game.has_no_pair and not game.results)
    numbers = all(result.credits is not None for result in game.results.values())
    return game.sure and complete and numbers and not game.strays


def _shares(game: Game, name: str, winnings: str, carried: int) -> list[float]:
    """What GAME_WON may say, if the pot is split evenly or in proportion to the stakes."""
    stakes = game.stakes
    theirs = sum(stakes[each] for each in game.winners)
    pot = carried + sum(stakes.values()) - (theirs if winnings == _OTHERS else 0)
    own = stakes[name] if winnings == _NET else 0
    return [pot / len(game.winners) - own, pot * stakes[name] / theirs - own]


def _pays(pot: Pot, winnings: str, carried: int) -> bool:
    game, split = pot.game, len(pot.game.winners)
    slack = _ROUNDING if split == 1 else split - _ROUNDING  # One winner may get the remainder.

    def fits(name: str, way: int) -> bool:
        excess = (game.results[name].credits or 0) - _shares(game, name, winnings, carried)[way]
        own_carried = _carried_by(pot, name) if carried and winnings != _GROSS else 0
        return any(
            -min(slack, 1 - _ROUNDING) <= each <= slack + pot.remainder
            for each in (excess, excess + own_carried)
        )

    return any(all(fits(name, way) for name in game.winners) for way in (0, 1))


def _carried_by(pot: Pot, name: str) -> int:
    return sum(game.stakes.get(name, 0) for game in pot.unwon)


def _said(game: Game) -> str:
    return " and ".join(f"{name} won {game.results[name].credits:g}" for name in game.winners)


class Amounts:
    def __init__(self, rooms: Sequence[CheckedRoom], readings: dict[str, str]) -> None:
        self._rooms = rooms
        self._readings = readings
        self._pots = [pot for room in rooms for pot in pots(room)]
        # These inherit nothing under either reading of the carried pot.
        self._plain = [
            pot
            for room in rooms
            for pot, in_series in zip(pots(room), pots(room, _NEXT_SERIES), strict=True)
            if pot.game.winners and not (pot.unwon or in_series.unwon or in_series.waiting)
        ]
        first = [pot for pot in self._plain if not _follows_unwon(pot)]
        self._winnings = min(
            (_GROSS, _NET, _OTHERS), key=lambda each: sum(not _pays(pot, each, 0) for pot in first)
        )
        self._misfits = [pot for pot in self._plain if not _pays(pot, self._winnings, 0)]
        # A carried pot that is never emptied spoils all later games, and is reported as that.
        if any(_follows_unwon(pot) and len(pot.game.winners) == 1 for pot in self._misfits):
            self._plain, self._misfits = first, [pot for pot in self._misfits if pot in first]

    def judge_amounts(self) -> str:
        if not self._plain:
            raise NotObserved("no game had a winner and all its amounts")
        for pot in self._pots:
            _judge_losses(pot)
        if self._misfits:
            raise self._wrong_winnings(min(self._misfits, key=_clarity).game)
        if all(len(pot.game.winners) == len(pot.game.deals) for pot in self._plain):
            raise NotObserved("no game had a winner, a loser and all its amounts")
        self._readings["GAME_WON"] = self._winnings
        splits = sum(len(pot.game.winners) > 1 for pot in self._plain)
        return f"{counted(len(self._plain), 'pot')}, {splits} of them split"

    def judge(self, game: Game) -> None:
        """The only game of another room, under the reading that the others have shown."""
        if _is_accountable(game):
            pot = Pot(game, [], [], 0, may_be_lost=False)
            _judge_losses(pot)
            if len(game.winners) == 1 and not _pays(pot, self._winnings, 0):
                raise self._wrong_winnings(game)

    def _wrong_winnings(self, game: Game) -> Failed:
        staked, name = sum(game.stakes.values()), game.winners[0]
        gross, net = (_shares(game, name, each, 0)[0] for each in (_GROSS, _NET))
        if len(game.winners) > 1 and (game.results[name].credits or 0) > gross + 1:
            cause = "the pot is not divided by the number of winners"
        elif game.results[name].credits == game.stakes[name] != staked / 2:
            cause = "GAME_WON repeats the winner's own bet"
        elif game.results[name].credits == game.room.min_bet * len(game.deals):
            cause = "the pot is min_bet times the players, whatever they have bet"
        elif game.previous is not None and (game.results[name].credits or 0) > staked:
            cause = "the pot or the bets are not cleared after a game"
        else:
            cause = "the pot is not the sum of this game's bets"
        expected = f"{name} wins {gross:g} of the {staked} staked, or {net:g} without its own stake"
        return Failed(game.finding(expected, _said(game), cause))

    def judge_carry(self) -> str:
        misfits = {carry: self._misfits_of(carry) for carry in (_NEXT_GAME, _NEXT_SERIES)}
        carry = min(misfits, key=lambda each: len(misfits[each]))
        if misfits[carry]:
            raise self._wrong_carry(min(misfits[carry], key=_clarity))
        paid = [
            pot
            for room in self._rooms
            for pot in pots(room, carry)
            if pot.game.winners and pot.carried and not _pays(pot, self._winnings, 0)
        ]
        if not paid:
            raise NotObserved("no game without a winner was followed by one that had to pay it")
        after = (pot.game for pot in self._pots if len(pot.game.winners) == 1)
        if not {game.previous for game in after} & {pot.game for pot in paid}:
            raise NotObserved("no game that paid a carried pot was followed by one with a winner")
        self._readings["a pot without a winner"] = carry
        return counted(len(paid), "pot")

    def _misfits_of(self, carry: str) -> list[Pot]:
        return [
            pot
            for room in self._rooms
            for pot in pots(room, carry)
            if pot.game.winners
            and not _pays(pot, self._winnings, pot.carried)
            and not (pot.may_be_lost and self._pays_a_part(pot))
        ]

    def _pays_a_part(self, pot: Pot) -> bool:
        """A server may forget the pot of an empty room."""
        parts = (pot._replace(unwon=pot.unwon[start:]) for start in range(len(pot.unwon) + 1))
        return any(_pays(part, self._winnings, part.carried) for part in parts)

    def _wrong_carry(self, pot: Pot) -> Failed:
        game, name = pot.game, pot.game.winners[0]
        due = _shares(game, name, self._winnings, pot.carried)[0]
        expected = f"{name} wins {due:g}, given the {pot.carried} that nobody won before"
        if not pot.carried:
            expected = f"{name} wins {due:g}, since nothing is carried into this game"
            cause = "the carried pot is not emptied when it is won"
        elif _pays(pot, self._winnings, 0):
            cause = "the stakes of a game without a winner are dropped; keep them with the room"
        elif len(game.winners) > 1:
            cause = "the pot, or its carried part, is not divided by the number of winners"
        else:
            cause = "the carried pot is overwritten where it should grow, or is added twice"
        return Failed(game.finding(expected, _said(game), cause, pot.unwon[-3:]))


def _clarity(pot: Pot) -> tuple[int, int]:
    """A single winner with nothing carried, or else with little, shows a slip best."""
    return len(pot.game.winners), len(pot.unwon)


def _follows_unwon(pot: Pot) -> bool:
    return any(not game.winners for game in pot.game.earlier())


def _judge_losses(pot: Pot) -> None:
    game = pot.game
    for name, result in game.results.items():
        stake = game.stakes[name]
        # While nobody has won, a server may count the stakes as not lost yet.
        allowed = {stake, stake + _carried_by(pot, name), stake if game.winners else 0}
        if not result.won and abs(result.credits or 0) not in allowed:
            cause = (
                "GAME_LOST gives min_bet, so the player's bet is not stored"
                if result.credits == game.room.min_bet
                else "GAME_LOST gives something other than this player's own bet in this game"
            )
            happened = f"{name} lost {result.credits:g}"
            raise Failed(game.finding(f"{name} loses its stake of {stake}", happened, cause))
