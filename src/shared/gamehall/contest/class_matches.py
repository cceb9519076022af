"""The matches within a class that a grade needs. A course's ladder plays these same matches.

Programs with the same behaviour against the levels are twins. One of them plays for all, so
that equal programs get equal points. A player here is therefore a behaviour, and not a student.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import trio

from gamehall.contest.graded_pairs import GradedPair, GradedPairs, OnPlayed
from gamehall.contest.pairer import Pairer
from gamehall.contest.programs import Program
from gamehall.lifecycle import map_concurrently
from gamehall.ranking.strength import further_meetings

_ADAPTIVE_SHARE = 0.6  # So large a share of the matches is enough, if they are chosen well.


class ClassPairing(NamedTuple):
    players: tuple[str, str]  # Behaviours.
    programs: tuple[str, str]  # The keys of the twins that really play.
    number: int  # Among the matches of these two players.


class ClassMatch(NamedTuple):
    players: tuple[str, str]
    programs: tuple[str, str]
    number: int
    pair: GradedPair


class MatchNumbers:
    """Gives each match of two players a number of its own, from which its opening follows."""

    def __init__(self, played: Iterable[ClassMatch]) -> None:
        self._taken: defaultdict[frozenset[str], set[int]] = defaultdict(set)
        for match in played:
            self._taken[frozenset(match.players)].add(match.number)

    def take(self, first: str, second: str) -> int:
        taken = self._taken[frozenset((first, second))]
        number = next(each for each in itertools.count() if each not in taken)
        taken.add(number)
        return number


class ClassSchedule:
    """About `matches_each` for every player. If not all can meet in those, fewer are chosen."""

    def __init__(
        self, players: Sequence[str], played: Sequence[ClassMatch], matches_each: int
    ) -> None:
        self._pairer = Pairer(sorted(players))
        self._numbers = MatchNumbers(played)
        for match in played:
            self.note(match)

        self._planned: list[tuple[str, str]] = []
        if len(players) <= matches_each + 1:  # Everybody can meet everybody.
            met = [match.players for match in played]
            self._planned = list(further_meetings(players, met, matches_each))
            self.to_play = len(self._planned)
            return

        fewer_each = math.ceil(_ADAPTIVE_SHARE * matches_each)
        self.to_play = max(0, fewer_each * len(players) // 2 - len(played))
        veterans = {player for match in played for player in match.players}
        if veterans and len(played) >= fewer_each * len(veterans) // 2:
            # The others have had their matches, so the rest go to those who handed in late.
            newcomers = sorted(set(players) - veterans)
            self._pairer.catch_up(newcomers, fewer_each)
            self.to_play = max(self.to_play, fewer_each * len(newcomers))

    def note(self, match: ClassMatch) -> None:
        self._pairer.note_result(match.players[0], match.players[1], match.pair.points)

    async def choose(self) -> tuple[str, str, int]:
        """Two players in sorted order, and the lowest number that no match of theirs has."""
        if self._planned:
            first, second = self._planned.pop(0)
        else:
            first, second = sorted(await self._pairer.choose())
        return first, second, self._numbers.take(first, second)


async def meet_class(
    graded_pairs: GradedPairs,
    twins: Mapping[str, Sequence[str]],
    rounds_each: int,
    play: Callable[[ClassPairing], Awaitable[GradedPair]],
    on_progress: Callable[[int, int], None],
) -> list[ClassMatch]:
    """All matches among these programs, old and new. `twins` has their keys by behaviour.

    A match counts only while both programs that played it are still in the class.
    """
    behaviours = {key: behaviour for behaviour, keys in twins.items() for key in keys}
    matches = await stored_matches(graded_pairs, behaviours)
    matches_each = math.ceil(rounds_each / 2)
    schedule = await trio.to_thread.run_sync(ClassSchedule, list(twins), matches, matches_each)
    done = itertools.count(1)

    async def play_one(_: int) -> None:
        first, second, number = await schedule.choose()
        # The twin that plays is chosen by content, so that no name has a say.
        pairing = ClassPairing((first, second), (min(twins[first]), min(twins[second])), number)
        match = ClassMatch(*pairing, await play(pairing))
        schedule.note(match)
        matches.append(match)
        on_progress(next(done), schedule.to_play)

    await map_concurrently(play_one, range(schedule.to_play), at_once=graded_pairs.player.capacity)
    return sorted(matches, key=lambda match: match.pair.match)


async def class_pair(
    graded_pairs: GradedPairs,
    pairing: ClassPairing,
    programs: tuple[Program, Program],
    on_played: OnPlayed | None = None,
) -> GradedPair:
    first, second = programs
    return await graded_pairs.get_or_play(
        "class", first, second, pairing.number, opening=pairing.players, on_played=on_played
    )


async def stored_matches(
    graded_pairs: GradedPairs, behaviours: Mapping[str, str]
) -> list[ClassMatch]:
    """Those between two of the programs in `behaviours`, which is by their keys."""
    matches = []
    for key, pair in (await graded_pairs.stored("class")).items():
        first, second = behaviours.get(key.program), behaviours.get(key.opponent)
        if first is not None and second is not None and first != second:
            matches.append(
                ClassMatch((first, second), (key.program, key.opponent), key.number, pair)
            )
    return matches
