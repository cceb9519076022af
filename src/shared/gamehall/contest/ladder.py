"""A standing ladder: everybody's rating, and the match that would settle a rank in doubt.

A program's level matches place it, and the levels fix the scale. Programs with the same behaviour
are one player, as they are in `class_matches`. A player that has retired keeps its last rating, and
goes on counting as an opponent of that strength. So a new version upsets nobody else's rating.
"""

import math
import secrets
import statistics
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from gamehall.contest.game import ScheduledMatch
from gamehall.ranking.ladder_ratings import rate_against_fixed
from gamehall.ranking.ratings import Meeting
from gamehall.ranking.sprt import expected_score
from gamehall.submissions.entrants import Entrant

Side = int | str  # Of a match on a course site: the id of a version, or the name of a level.

PLACING_MATCHES = 8  # Until it has had so many, also against the levels, a rating is provisional.
_NEIGHBOURS = 10  # So many on each side in the ranking are looked at for an opponent.


class Placing(Struct, frozen=True):
    """What a program's level matches say to a ladder."""

    program: str  # Its key.
    behaviour: str
    points: dict[str, tuple[float, float]]  # By level: its own rounds won, and the level's.
    matches: int


class RatedMatch(NamedTuple):
    first: str  # A player's behaviour, or a level's name.
    second: str
    first_points: float
    second_points: float


class LadderRating(NamedTuple):
    elo: float
    margin: float  # Half the width of its 95% interval.
    matches: int


class Ladder:
    """The ladder at one moment. Making one takes time, so do that in a thread."""

    def __init__(
        self,
        placings: Sequence[Placing],
        levels: Mapping[str, float],
        retired: Mapping[str, float],
        results: Sequence[RatedMatch],
    ) -> None:
        """`retired` has last ratings. A match against anybody unknown is left out."""
        players = {each.behaviour: each for each in placings}
        fixed = {name: elo for name, elo in {**retired, **levels}.items() if name not in players}
        number_of = {name: number for number, name in enumerate([*players, *fixed])}
        known = [each for each in results if each.first in number_of and each.second in number_of]
        self._met = Counter(frozenset((each.first, each.second)) for each in known)
        self._matches = Counter(side for each in known for side in (each.first, each.second))

        against_levels = [
            RatedMatch(each.behaviour, level, *points)
            for each in players.values()
            for level, points in each.points.items()
            if level in levels
        ]
        meetings = [
            Meeting(number_of[first], number_of[second], first_points, second_points)
            for first, second, first_points, second_points in known + against_levels
        ]
        ratings = rate_against_fixed(
            len(players), meetings, list(fixed.values()), centre=statistics.mean(levels.values())
        )
        self.ratings = {
            player: LadderRating(
                rating.elo, rating.high - rating.elo, placing.matches + self._matches[player]
            )
            for (player, placing), rating in zip(players.items(), ratings, strict=True)
        }

    def next_matches(self, allowances: Mapping[str, int], most: int) -> list[tuple[str, str]]:
        """Matches in which nobody plays twice. The first player of each has asked for it.

        Only those in `allowances` play. Each asks for a match while its rank is in doubt, and it
        has had fewer against other players than its allowance. Who has had fewest goes first.
        """
        ranking = sorted(allowances, key=lambda player: self.ratings[player].elo)
        place_of = {player: place for place, player in enumerate(ranking)}
        asking = {each for each in ranking if self._matches[each] < allowances[each]}
        chosen: list[tuple[str, str]] = []
        busy: set[str] = set()
        for player in sorted(asking, key=lambda each: (self._matches[each], each)):
            if len(chosen) == most:
                break
            place = place_of[player]
            near = ranking[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS + 1]
            rivals = [each for each in near if each not in busy and self._in_doubt(player, each)]
            if rivals and player not in busy:
                opponent = max(rivals, key=lambda each: self._worth(player, each, asking))
                chosen.append((player, opponent))
                busy |= {player, opponent}
        return chosen

    def _in_doubt(self, player: str, other: str) -> bool:
        """Whether the order of two players could be the other way round."""
        one, two = self.ratings[player], self.ratings[other]
        return player != other and abs(one.elo - two.elo) < math.hypot(one.margin, two.margin)

    def _worth(self, player: str, opponent: str, asking: Collection[str]) -> float:
        """An even match tells most, and a rematch less. One that both ask for serves twice."""
        lead = self.ratings[player].elo - self.ratings[opponent].elo
        chance = expected_score(lead)
        served = 2 if opponent in asking else 1
        return served * chance * (1 - chance) / (1 + self._met[frozenset((player, opponent))])


def challenge_match(first: Entrant, second: Entrant) -> ScheduledMatch:
    """One pair of rounds from a fresh opening. It gets its number when it is stored."""
    return ScheduledMatch(
        id=0, entrants=(first, second), rounds=2, openings="random", seed=secrets.randbits(48)
    )
