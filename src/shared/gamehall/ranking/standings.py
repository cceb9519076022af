"""The table: points, tie-breaks and ratings."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from gamehall.ranking.pairing import Lineup, Pairing, Schedule
from gamehall.ranking.ratings import Meeting, Rating, rate
from gamehall.ranking.scores import MatchScore

# Fields of `Standing`, more being better except for faults. Bots equal in all of them share a rank.
RANKED_BY = {
    "round-robin": ("points", "head_to_head", "rounds_won", "sonneborn_berger", "fault_count"),
    "swiss": ("points", "buchholz", "sonneborn_berger", "rounds_won", "fault_count"),
    "gauntlet": ("share", "round_share", "fault_count"),
    "knockout": ("stage_reached",),
    "adaptive": ("elo",),
}


class Anchor(NamedTuple):
    name: str
    elo: float = 0.0


class Appearance(NamedTuple):
    pairing: Pairing
    outcome: MatchScore
    side: int

    @property
    def opponent(self) -> str:
        return self.pairing.players[1 - self.side]

    @property
    def points(self) -> float:
        return self.outcome.points(self.side)

    @property
    def score(self) -> tuple[int, int]:
        return self.outcome.score[self.side], self.outcome.score[1 - self.side]


@dataclass
class Standing:
    name: str
    rank: int = 0
    matches: list[Appearance] = field(default_factory=list)
    points: float = 0.0
    byes: int = 0
    rounds_won: int = 0
    rounds_lost: int = 0
    rounds_drawn: int = 0
    faults: Counter[str] = field(default_factory=Counter)
    head_to_head: float = 0.0  # Points against those with as many points.
    sonneborn_berger: float = 0.0  # The opponents' points, weighted by the result against each.
    buchholz: float = 0.0  # The opponents' points.
    stage_reached: int = 0
    rating: Rating = field(default_factory=lambda: Rating(0, 0, 0))

    @property
    def elo(self) -> int:
        return round(self.rating.elo)

    @property
    def fault_count(self) -> int:
        return self.faults.total()

    @property
    def share(self) -> float:
        return self.points / max(1, len(self.matches))

    @property
    def round_share(self) -> float:
        rounds = self.rounds_won + self.rounds_drawn + self.rounds_lost
        return (self.rounds_won + self.rounds_drawn / 2) / max(1, rounds)

    @property
    def record(self) -> tuple[int, int, int]:
        """Wins, draws and losses."""
        counts = Counter(match.points for match in self.matches)
        return counts[1.0], counts[0.5], counts[0.0]


class Ranking(NamedTuple):
    lineup: Lineup
    standings: list[Standing]
    matches: list[tuple[Pairing, MatchScore]]
    expected: int
    complete: bool
    anchor: Anchor | None


def tabulate(
    lineup: Lineup, outcomes: Mapping[int, MatchScore], anchor: Anchor | None = None
) -> Ranking:
    schedule = Schedule.so_far(lineup, outcomes)
    matches = [(each, outcomes[each.id]) for each in schedule.pairings if each.id in outcomes]
    rows = {name: Standing(name) for name in sorted(lineup.names, key=lambda n: (n.casefold(), n))}
    for pairing, outcome in matches:
        for side, name in enumerate(pairing.players):
            _count(rows[name], Appearance(pairing, outcome, side))
    for name, row in rows.items():
        row.byes, row.stage_reached = schedule.byes[name], schedule.reached.get(name, 0)
        row.points += row.byes if lineup.format == "swiss" else 0
    for row in rows.values():
        _break_ties(row, rows)
    _add_ratings(
        list(rows.values()),
        [outcome for _, outcome in matches],
        anchor,
        chosen=lineup.format == "adaptive",
    )
    ranked = _ranked(list(rows.values()), RANKED_BY[lineup.format])
    return Ranking(lineup, ranked, matches, schedule.expected, schedule.complete, anchor)


def _count(row: Standing, match: Appearance) -> None:
    row.matches.append(match)
    row.points += match.points
    row.rounds_won += match.score[0]
    row.rounds_lost += match.score[1]
    row.rounds_drawn += match.outcome.draws
    row.faults += match.outcome.faults_of(match.side)


def _break_ties(row: Standing, rows: Mapping[str, Standing]) -> None:
    for match in row.matches:
        theirs = rows[match.opponent].points
        row.buchholz += theirs
        row.sonneborn_berger += match.points * theirs
        row.head_to_head += match.points if theirs == row.points else 0


def _add_ratings(
    rows: list[Standing], outcomes: list[MatchScore], anchor: Anchor | None, *, chosen: bool
) -> None:
    index = {row.name: number for number, row in enumerate(rows)}
    meetings = [
        Meeting(index[each.players[0]], index[each.players[1]], *each.round_points)
        for each in outcomes
    ]
    # Little is known of a bot that never won, and in the average that would blur every interval.
    zero = [index[row.name] for row in rows if row.rounds_won or row.rounds_drawn]
    zero = [index[anchor.name]] if anchor else zero if len(zero) > 1 else list(index.values())
    for row, rating in zip(rows, rate(len(rows), meetings, zero, chosen=chosen), strict=True):
        row.rating = Rating(*(value + (anchor.elo if anchor else 0) for value in rating))


def _ranked(rows: list[Standing], fields: tuple[str, ...]) -> list[Standing]:
    def key(row: Standing) -> list[float]:
        return [getattr(row, name) * (1 if name == "fault_count" else -1) for name in fields]

    rows.sort(key=key)
    for place, row in enumerate(rows):
        tied = place > 0 and key(row) == key(rows[place - 1])
        row.rank = rows[place - 1].rank if tied else place + 1
    return rows
