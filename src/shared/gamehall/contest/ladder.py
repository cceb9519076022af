"""A standing ladder: everybody's rating, who still needs matches, and against whom.

Each player is rated by its own matches, and the levels fix the scale. A player that has retired
keeps its last rating, and goes on counting as an opponent of that strength. So a new version of
one bot upsets nobody else's rating.
"""

import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from gamehall.contest.game import ScheduledMatch
from gamehall.contest.pairer import Pairer
from gamehall.submissions.entrants import Entrant

Side = int | str  # The id of a player (on a course site, of a version), or the name of a level.

PLACING_MATCHES = 8  # Until it has had so many, a player is new.
SETTLED_MARGIN = 100  # Elo. A player whose interval is so narrow asks for no more matches.
MOST_MATCHES = 60  # Nor does one that has had so many.


class RatedMatch(NamedTuple):
    first: Side
    second: Side
    first_points: float
    second_points: float


class LadderRating(NamedTuple):
    elo: float
    margin: float  # Half the width of its 95% interval.
    matches: int


class Ladder:
    """The ladder at one moment. After a result or a change of players, make a new one."""

    def __init__(
        self,
        pairer: Pairer[Side],
        sides: Sequence[Side],
        ratings: Mapping[int, LadderRating],
        in_play: Iterable[tuple[Side, Side]],
    ) -> None:
        self.sides = sides  # Everybody who can be met: the players and the levels.
        self.ratings = ratings
        self._pairer = pairer
        self._in_play = Counter(side for sides in in_play for side in sides)

    def matches_in_play(self, player: int) -> int:
        return self._in_play[player]

    def is_new(self, player: int) -> bool:
        return self._matches_begun(player) < PLACING_MATCHES

    def needs_match(self, player: int) -> bool:
        if self.is_new(player):
            return True
        in_doubt = self.ratings[player].margin > SETTLED_MARGIN
        return in_doubt and self._matches_begun(player) < MOST_MATCHES

    async def choose_for(self, player: int, avoid: Collection[Side]) -> tuple[Side, Side]:
        """The match of `player` that tells most. From now on it counts as in play."""
        sides = await self._pairer.choose_for(player, avoid)
        self._in_play.update(sides)
        return sides

    def _matches_begun(self, player: int) -> int:
        return self.ratings[player].matches + self._in_play[player]


async def rate_ladder(
    players: Sequence[int],
    levels: Mapping[str, float],
    last_ratings: Mapping[int, float],
    results: Sequence[RatedMatch],
    in_play: Sequence[tuple[Side, Side]] = (),
) -> Ladder:
    """`last_ratings` has the retired players. A match against anybody else is left out."""
    playing = {*players, *levels}
    opponents = {side for result in results for side in (result.first, result.second)}
    retired: dict[Side, float] = {
        player: elo
        for player, elo in last_ratings.items()
        if player in opponents and player not in playing
    }
    anchors: dict[Side, float] = dict(levels.items())
    pairer = Pairer[Side](players, anchors=anchors, retired=retired)

    known = playing | retired.keys()
    matches = Counter[Side]()
    for first, second, first_points, second_points in results:
        if first in known and second in known:
            pairer.note_result(first, second, (first_points, second_points))
            matches[first] += 1
            matches[second] += 1
    for first, second in in_play:
        if first in playing and second in playing:
            pairer.note_start(first, second)

    ratings = {
        player: LadderRating(rating.elo, rating.high - rating.elo, matches[player])
        for player, rating in zip(players, await pairer.ratings(), strict=True)
    }
    return Ladder(pairer, [*players, *levels], ratings, in_play)


def ladder_match(first: Entrant, second: Entrant) -> ScheduledMatch:
    """One pair of rounds from a fresh opening. It gets its number when it is stored."""
    return ScheduledMatch(
        id=0, entrants=(first, second), rounds=2, openings="random", seed=secrets.randbits(48)
    )
