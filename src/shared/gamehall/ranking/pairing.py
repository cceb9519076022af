"""Who plays whom.

A schedule follows from the lineup and the results alone, so a resumed tournament finds the same
matches under the same numbers. Stored tournaments depend on that: these rules cannot change.
Only an adaptive tournament chooses its matches as it goes, and its schedule is what it has played.
"""

import hashlib
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from gamehall.ranking.scores import MatchScore

EXTRA_MATCHES = 3  # In a knockout, after a draw.
FEWEST_EACH = 12  # Matches for each bot, before an adaptive tournament trusts its ratings.
_MAX_PAIRING_STEPS = 100_000

Pair = tuple[str, str]
Format = Literal["round-robin", "swiss", "knockout", "gauntlet", "adaptive"]


class Lineup(NamedTuple):
    """All that decides who plays whom, beside the results."""

    names: Sequence[str]
    seed: int
    format: Format
    stages: int = 0  # Of a Swiss tournament.
    against: Sequence[str] = ()  # Whom the others meet in a gauntlet.
    joined: Sequence[str] = ()  # Those of `names` who came after the start, in that order.
    matches: int = 0  # Of an adaptive tournament, once that is decided.
    seeding: Sequence[str] = ()  # The favourites of a knockout, the best first.


class Pairing(NamedTuple):
    id: int
    stage: int
    players: Pair


def derived_number(seed: int, *labels: object) -> int:
    """48 bits that depend on nothing else, in any version of Python."""
    text = "\n".join(map(str, (seed, *labels)))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6])


def default_stages(bots: int) -> int:
    return min((bots - 1).bit_length() + 2, most_stages(bots))


def usual_budget(bots: int) -> int:
    """Of an adaptive tournament, before anything is known of its field."""
    round_robin = bots * (bots - 1) // 2
    return min(round_robin, max(FEWEST_EACH * bots // 2, round_robin // 2))


def most_stages(bots: int) -> int:
    return bots - 1 + bots % 2


class Schedule:
    """`waves` gives matches that can run at once. Finish each wave before asking for the next."""

    def __init__(self, lineup: Lineup, outcomes: Mapping[int, MatchScore]) -> None:
        self.pairings: list[Pairing] = []
        self.byes: Counter[str] = Counter()
        self.reached: dict[str, int] = {}  # In a knockout. The winner reaches a stage of its own.
        self.complete = False
        self._lineup, self._outcomes = lineup, outcomes
        drawn = sorted(
            {*lineup.names} - {*lineup.joined, *lineup.seeding},
            key=lambda name: derived_number(lineup.seed, "lot", name),
        )
        self._lot = [*lineup.seeding, *drawn]

    @classmethod
    def so_far(cls, lineup: Lineup, outcomes: Mapping[int, MatchScore]) -> "Schedule":
        schedule = cls(lineup, outcomes)
        all(pairing.id in outcomes for wave in schedule.waves() for pairing in wave)
        return schedule

    @property
    def expected(self) -> int:
        """Matches in all. In a knockout, draws add to it."""
        lineup, bots = self._lineup, len(self._lineup.names)
        if self.complete:
            return len(self.pairings)
        if lineup.format == "knockout":
            meetings = len({(each.stage, frozenset(each.players)) for each in self.pairings})
            return bots - 1 + len(self.pairings) - meetings
        if lineup.format == "adaptive":
            return lineup.matches or max(usual_budget(bots), len(self._outcomes) + 1)
        if lineup.format == "gauntlet":
            return len(lineup.against) * (bots - len(lineup.against))
        return bots // 2 * (lineup.stages if lineup.format == "swiss" else most_stages(bots))

    def waves(self) -> Iterator[list[Pairing]]:
        yield from {
            "round-robin": self._round_robin,
            "gauntlet": self._gauntlet,
            "swiss": self._swiss,
            "knockout": self._knockout,
            "adaptive": self._adaptive,
        }[self._lineup.format]()
        is_open = not 0 < self._lineup.matches <= len(self._outcomes)
        self.complete = not (self._lineup.format == "adaptive" and is_open)

    def _add(self, stage: int, pairs: Iterable[Pair]) -> list[Pairing]:
        added = [Pairing(n, stage, pair) for n, pair in enumerate(pairs, len(self.pairings) + 1)]
        self.pairings += added
        return added

    def _round_robin(self) -> Iterator[list[Pairing]]:
        """The circle method: all advance evenly, and each is player 1 in half of its matches."""
        odd = len(self._lot) % 2
        circle = self._lot if odd else self._lot[1:]
        for stage in range(len(circle)):
            turned = circle[stage:] + circle[:stage]
            pairs = [_sides(turned[i], turned[-i], i) for i in range(1, len(circle) // 2 + 1)]
            self._add(stage + 1, pairs if odd else [_sides(self._lot[0], turned[0], stage), *pairs])
        for number, name in enumerate(joined := self._lineup.joined):
            others = enumerate([*self._lot, *joined[:number]])
            self._add(len(circle) + number + 1, [_sides(name, other, i) for i, other in others])
        yield self.pairings

    def _adaptive(self) -> Iterator[list[Pairing]]:
        self.pairings = [Pairing(n, 1, each.players) for n, each in sorted(self._outcomes.items())]
        yield self.pairings

    def _gauntlet(self) -> Iterator[list[Pairing]]:
        runners = [name for name in self._lot if name not in self._lineup.against]
        for stage, opponent in enumerate(self._lineup.against, start=1):
            self._add(stage, [_sides(name, opponent, stage + 1) for name in runners])
        for name in self._lineup.joined:
            for stage, opponent in enumerate(self._lineup.against, start=1):
                self._add(stage, [_sides(name, opponent, stage + 1)])
        yield self.pairings

    def _swiss(self) -> Iterator[list[Pairing]]:
        points = dict.fromkeys(self._lot, 0.0)
        opened: Counter[str] = Counter()
        met: set[frozenset[str]] = set()
        for stage in range(1, self._lineup.stages + 1):
            order = sorted(self._lot, key=lambda name: -points[name])
            pairs, bye = _swiss_pairs(order, met, self.byes)
            if bye is not None:
                self.byes[bye] += 1
                points[bye] += 1
            yield (
                wave := self._add(stage, [_sides(a, b, opened[a] > opened[b]) for a, b in pairs])
            )
            for pairing in wave:
                met.add(frozenset(pairing.players))
                opened[pairing.players[0]] += 1
                for side, name in enumerate(pairing.players):
                    points[name] += self._outcomes[pairing.id].points(side)

    def _knockout(self) -> Iterator[list[Pairing]]:
        places = [self._lot[i] if i < len(self._lot) else None for i in _bracket(len(self._lot))]
        for stage in itertools.count(1):
            self.reached |= dict.fromkeys(filter(None, places), stage)
            if len(places) == 1:
                return
            ties = list(zip(places[::2], places[1::2], strict=True))
            self.byes.update(str(a or b) for a, b in ties if (a is None) != (b is None))
            winners: dict[object, str | None] = {(a, b): a or b for a, b in ties}
            yield from self._decide([(a, b) for a, b in ties if a and b], stage, winners)
            places = [winners[tie] for tie in ties]

    def _decide(
        self, ties: list[Pair], stage: int, winners: dict[object, str | None]
    ) -> Iterator[list[Pairing]]:
        faults: Counter[str] = Counter()
        for extra in range(1 + EXTRA_MATCHES):
            yield (wave := self._add(stage, [_sides(*tie, extra) for tie in ties]))
            outcomes = [self._outcomes[pairing.id] for pairing in wave]
            for tie, outcome in zip(ties, outcomes, strict=True):
                winners[tie] = outcome.winner
                for side, name in enumerate(outcome.players):
                    faults[name] += outcome.faults_of(side).total()
            ties = [tie for tie, o in zip(ties, outcomes, strict=True) if o.result == "draw"]
        for tie in ties:
            winners[tie] = min(tie, key=lambda name: (faults[name], self._lot.index(name)))


def _sides(first: str, second: str, swaps: int) -> Pair:
    return (second, first) if swaps % 2 else (first, second)


def _bracket(bots: int) -> list[int]:
    """Places by lot, such that the empty ones meet the first drawn."""
    order = [0]
    while len(order) < bots:
        order = [each for place in order for each in (place, 2 * len(order) - 1 - place)]
    return order


def _swiss_pairs(
    order: list[str], met: set[frozenset[str]], byes: Counter[str]
) -> tuple[list[Pair], str | None]:
    """Without a second meeting if a bounded search finds a way, else straight down the table."""
    resting: Sequence[str | None] = [None]
    if len(order) % 2:
        resting = [name for name in reversed(order) if not byes[name]]
    steps = iter(range(_MAX_PAIRING_STEPS))
    for bye in resting:
        pairs = _first_meetings([name for name in order if name != bye], met, steps)
        if pairs is not None:
            return pairs, bye
    playing = [name for name in order if name != resting[0]]
    return list(zip(playing[::2], playing[1::2], strict=True)), resting[0]


def _first_meetings(
    order: list[str], met: set[frozenset[str]], steps: Iterator[int]
) -> list[Pair] | None:
    """The highest bot takes the next one that leaves a way to pair the rest."""
    chosen: list[tuple[list[str], int]] = []
    rest, start = order, 1
    for _ in steps:
        if not rest:
            return [(names[0], names[index]) for names, index in chosen]
        fresh = (i for i in range(start, len(rest)) if frozenset((rest[0], rest[i])) not in met)
        if (index := next(fresh, None)) is not None:
            chosen.append((rest, index))
            rest, start = rest[1:index] + rest[index + 1 :], 1
        elif chosen:
            rest, index = chosen.pop()
            start = index + 1
        else:
            break
    return None
