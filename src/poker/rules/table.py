"""One room's seats, stakes and settlement. Whatever is refused changes nothing.

A game is dealt, takes bets while `betting`, and then holds its stakes until `settle`.
"""

from random import Random
from typing import Generic, TypeVar

from poker.rules.bank import Wallet
from poker.rules.cards import Cards, deal_hands
from poker.rules.refusal import Refused
from poker.rules.results import SeatRecord, Settlement
from poker.rules.stakes import HIGHEST_MULTIPLE, Rule, payouts

MIN_PLAYERS = 2
MAX_PLAYERS = 6

P = TypeVar("P", bound=Wallet)


class Hand:
    __slots__ = ("bet_ms", "cards", "left", "stake")

    def __init__(self, cards: Cards, stake: int) -> None:
        self.cards = cards
        self.stake = stake
        self.left = False
        self.bet_ms: int | None = None


class Table(Generic[P]):
    __slots__ = ("_awaited", "hands", "min_bet", "pot", "rule", "seats")

    def __init__(self, min_bet: int, pot: int = 0, rule: Rule = "original") -> None:
        self.rule = rule
        self.min_bet = min_bet
        self.pot = pot  # Only what was carried in, so it betrays no bet.
        self.seats: list[P] = []
        self.hands: dict[P, Hand] = {}  # Empty between games.
        self._awaited: set[P] = set()

    @property
    def betting(self) -> bool:
        return bool(self._awaited)

    def plays(self, player: P) -> bool:
        """Whether `player` holds a hand that can still win."""
        return player in self.hands and not self.hands[player].left

    def join(self, player: P) -> None:
        if player in self.seats:
            raise Refused("you are already in this room")
        if len(self.seats) >= MAX_PLAYERS:
            raise Refused(f"the room is full: it seats {MAX_PLAYERS}")
        if not player.covers(self.min_bet):
            raise Refused(
                f"not enough credits: the minimum bet is {self.min_bet}, "
                f"and you have {player.free} free"
            )
        self.seats.append(player)

    def leave(self, player: P) -> None:
        self._require_seat(player)
        self.seats.remove(player)
        if self._awaited and player in self.hands:
            self.hands[player].left = True
            self._awaited.discard(player)

    def deal(self, random: Random) -> bool:
        """Start a game, if there is none and enough players can pay for it."""
        players = [
            player for player in self.seats if not player.limited or player.covers(self.min_bet)
        ]
        if self.hands or len(players) < MIN_PLAYERS:
            return False
        for player, cards in zip(players, deal_hands(len(players), random), strict=True):
            self.hands[player] = Hand(cards, self.min_bet)
            player.reserved += self.min_bet
        self._awaited.update(players)
        return True

    def bet(self, player: P, credits: int, bet_ms: int = 0) -> None:
        hand = self.hands.get(player)
        if hand is None or hand.left or not self._awaited:
            raise self._why_no_bet(player)
        if credits < self.min_bet:
            raise Refused(f"the bet is below the minimum of {self.min_bet}")
        if self.rule == "high-stakes" and credits > HIGHEST_MULTIPLE * self.min_bet:
            raise Refused(
                f"the bet is above this room's limit of {HIGHEST_MULTIPLE * self.min_bet}"
            )
        if player.limited and not player.covers(credits - hand.stake):
            raise Refused(f"not enough credits: you can bet at most {player.free + hand.stake}")
        player.reserved += credits - hand.stake
        hand.stake, hand.bet_ms = credits, bet_ms
        self._awaited.discard(player)

    def showdown(self) -> Settlement:
        """Close the betting and decide the game. No credit moves until `settle`."""
        self._awaited.clear()
        hands = list(self.hands.values())
        pot = self.pot + sum([hand.stake for hand in hands])
        shares = payouts(pot, hands, self.rule)
        seats = [
            SeatRecord(player.name, hand.cards, hand.stake, share, hand.left, hand.bet_ms)
            for player, hand, share in zip(self.hands, hands, shares, strict=True)
        ]
        return Settlement(self.pot, pot - sum(shares), seats)

    def settle(self, result: Settlement) -> list[P]:
        """Pay out and end the game. Returns its players, in the order of `result.seats`."""
        players = list(self.hands)
        for player, seat in zip(players, result.seats, strict=True):
            player.settle(seat.stake, seat.payout)
        self.pot = result.carried_out
        self.hands.clear()
        return players

    def void(self) -> list[P]:
        """End the game so that nobody pays. Returns its players."""
        players = list(self.hands)
        for player in players:
            player.reserved -= self.hands.pop(player).stake
        self._awaited.clear()
        return players

    def _require_seat(self, player: P) -> None:
        if player not in self.seats:
            raise Refused("you are not in this room")

    def _why_no_bet(self, player: P) -> Refused:
        self._require_seat(player)
        if self.plays(player):
            return Refused("betting is closed; wait for the next deal")
        return Refused("you have no hand; wait for the next deal")
