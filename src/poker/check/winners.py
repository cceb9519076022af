"""Judging who won. The original leaves open whether 1 is an ace, and what breaks a tie."""

from collections import Counter
from collections.abc import Callable, Sequence

from gamehall.check.scoresheet import Failed, Hindered, NotObserved
from gamehall.text import counted
from poker.check.games import Game
from poker.rules.cards import NUMBER_OF

Groups = list[tuple[int, int]]  # A hand's equal numbers as (how many, number), the best first.

TIES_TO_TELL = 8  # Fewer may follow a rule about the other cards by mere chance.
_GAMES_TO_TELL = 12  # A usual slip in comparing hands shows in about one game in four.
_ACES = {"is the lowest number": 1, "is the highest number, as an ace": 14}


def _others(groups: Groups) -> list[int]:
    return sorted((number for size, number in groups[1:] for _ in range(size)), reverse=True)


_TIE_BREAKS: dict[str, Callable[[Groups], Sequence[object]]] = {
    "split the pot": lambda groups: [],
    "are decided by a second pair": lambda groups: [each for each in groups[1:] if each[0] > 1],
    "are decided by the highest other card": lambda groups: _others(groups)[:1],
    "are decided by the other cards, highest first": _others,
    "are decided by a second pair, then by the other cards": lambda groups: groups[1:],
}


def _groups(game: Game, ace: int) -> dict[str, Groups]:
    def of(cards: Sequence[str]) -> Groups:
        numbers = Counter(ace if NUMBER_OF[card] == 1 else NUMBER_OF[card] for card in cards)
        return sorted(((size, number) for number, size in numbers.items()), reverse=True)

    return {name: of(deal.cards) for name, deal in game.deals.items()}


def _leaders(game: Game, ace: int) -> set[str]:
    """The players who hold the best group."""
    groups = _groups(game, ace)
    best = max(each[0] for each in groups.values())
    return {name for name, each in groups.items() if each[0] == best and best[0] > 1}


def _winners(game: Game, ace: int, tie_break: str) -> set[str]:
    groups = _groups(game, ace)
    keys = {name: list(_TIE_BREAKS[tie_break](groups[name])) for name in _leaders(game, ace)}
    return {name for name, key in keys.items() if key == max(keys.values())}


def _fits(game: Game, ace: int) -> bool:
    leaders, winners = _leaders(game, ace), set(game.winners)
    return winners <= leaders and bool(winners) == bool(leaders)


def _names(players: set[str] | list[str]) -> str:
    return " and ".join(sorted(players)) or "nobody"


class Showdowns:
    """The games that the cards decide, and whose hands and results are all known."""

    def __init__(self, games: Sequence[Game], readings: dict[str, str]) -> None:
        self._games = [
            game
            for game in games
            if game.sure
            and game.has_valid_hands
            and game.is_even
            and len(game.results) == len(game.deals)
        ]
        self._readings = readings
        misfits = {name: sum(not _fits(g, ace) for g in self._games) for name, ace in _ACES.items()}
        self._ace_reading = min(misfits, key=misfits.__getitem__)
        self._ace = _ACES[self._ace_reading]
        self._ace_is_known = len(set(misfits.values())) > 1

    def judge_winners(self) -> str:
        won = [game for game in self._games if not game.has_no_pair]
        if not won:
            raise NotObserved("no game had valid hands, a pair and all its results")
        self._judge_all([game for game in won if _best_size(game) < 4])
        if (decided := sum(len(game.winners) < len(game.deals) for game in won)) < _GAMES_TO_TELL:
            raise NotObserved(f"only {counted(decided, 'game')} had a winner and a loser")
        if self._ace_is_known:
            self._readings["the number 1"] = self._ace_reading
        threes = sum(_best_size(game) == 3 for game in won)
        return f"{counted(len(won), 'game')}, {threes} won by three of a kind"

    def judge_four_of_a_kind(self) -> str:
        self._require_other_winners()
        fours = [game for game in self._games if _best_size(game) == 4]
        if not fours:
            raise NotObserved("only one hand in 1,400 has it, and none came")
        self._judge_all(fours)
        return counted(len(fours), "game")

    def judge_no_winner(self, games: Sequence[Game]) -> str:
        unwon = [game for game in games if game.sure and game.is_even and game.has_no_pair]
        self._judge_all(unwon)
        self._require_other_winners()
        if not unwon:
            raise NotObserved("every game had a pair")
        return counted(len(unwon), "game")

    def _require_other_winners(self) -> None:
        if not any(
            game.winners and game.bets for game in self._games if len(game.bets) == len(game.deals)
        ):
            raise Hindered("nobody won any game in which all had bet")

    def judge_ties(self) -> str:
        self._require_other_winners()
        ties = [g for g in self._games if len(_leaders(g, self._ace)) > 1 and _fits(g, self._ace)]
        if not ties:
            raise NotObserved(f"no tie came in {counted(len(self._games), 'game')}")
        misfits = {
            reading: [g for g in ties if set(g.winners) != _winners(g, self._ace, reading)]
            for reading in _TIE_BREAKS
        }
        reading = min(misfits, key=lambda each: len(misfits[each]))
        if misfits[reading]:
            game = (misfits["split the pot"] or misfits[reading])[0]
            raise Failed(
                game.finding(
                    f"{_names(_leaders(game, self._ace))} share the pot, with equal best groups",
                    f"only {_names(game.winners)} won, and no rule about the other cards "
                    f"explains all {counted(len(ties), 'tie')}",
                    "the search for the best hand keeps one player; keep all who equal the best",
                )
            )
        if misfits["split the pot"] and len(ties) < TIES_TO_TELL:
            raise NotObserved(f"{counted(len(ties), 'tie')} cannot show which rule breaks them")
        self._readings["equal best groups"] = reading
        return counted(len(ties), "tie")

    def judge(self, game: Game) -> None:
        """One more game, under the reading that the others have shown."""
        if game.has_valid_hands and game.is_even and game.results and _best_size(game) < 4:
            aces = [self._ace] if self._ace_is_known else _ACES.values()
            if not any(_fits(game, ace) for ace in aces):
                self._judge_all([game])

    def _judge_all(self, games: Sequence[Game]) -> None:
        wrong = [game for game in games if not _fits(game, self._ace)]
        if wrong:
            game = min(wrong, key=lambda each: len(each.deals))
            leaders = _leaders(game, self._ace)
            best = f", with {game.ranks[min(leaders)]}" if leaders else ", since no hand has a pair"
            raise Failed(
                game.finding(
                    f"the game goes to {_names(leaders)}{best}",
                    f"it went to {_names(game.winners)}; "
                    f"{len(wrong)} of {counted(len(games), 'such game')} went wrong",
                    _cause(wrong, self._games, self._ace),
                )
            )


def _best_size(game: Game) -> int:
    return max(game.ranks.values()).size


def _cause(wrong: Sequence[Game], played: Sequence[Game], ace: int) -> str:
    """The slip that explains all of the `wrong` games. Empty if none does."""
    if all(game.has_no_pair for game in wrong):
        if all(set(game.winners) == game.deals.keys() - game.bets for game in wrong):
            return "when nobody has a pair, those who have not bet are taken for winners"
        return "the highest card, or the first player, wins when nobody has a pair"
    winners = [(game, name) for game in played for name in game.winners]
    if not any(name in game.bets for game, name in winners):
        return "whoever has sent a BET loses; see what BET does to the hand" if winners else ""
    if all(_best_size(game) == 4 for game in wrong):
        return "four of a kind is not looked for first, or is taken for a smaller group"
    if not any(game.winners for game in wrong):
        sizes = {_best_size(game) for game in played if game.winners}
        return "" if sizes & set(map(_best_size, wrong)) else "this kind of hand is not recognised"
    slips: dict[str, Callable[[Groups], tuple[object, ...]]] = {
        "numbers are compared as text, where 9 comes after 13": lambda g: max(
            (size, str(number)) for size, number in g
        ),
        "the size of a group is compared, but not its number": lambda g: g[0][:1],
        "of two pairs in one hand, the lower is taken": lambda g: min(
            each for each in g if each[0] == g[0][0]
        ),
        "the number is compared before the size of the group": lambda g: max(
            (size > 1, number) for size, number in g
        ),
        "two pairs count for more than one; here only the best group counts": lambda g: (
            [size for size, _ in g],
            g,
        ),
    }
    for cause, key in slips.items():
        if all(_explains(game, ace, key) for game in wrong):
            return cause
    return ""


def _explains(game: Game, ace: int, key: Callable[[Groups], tuple[object, ...]]) -> bool:
    keys = {name: key(groups) for name, groups in _groups(game, ace).items()}
    return bool(game.winners) and all(keys[name] == max(keys.values()) for name in game.winners)
