"""The pairs of rounds that a grade rests on. Each is played once, and kept with its replay."""

import contextlib
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

import msgspec

from gamehall.contest import records
from gamehall.contest.evidence import EvidenceKey, EvidenceStore
from gamehall.contest.game import Game, ScheduledMatch
from gamehall.contest.player import MatchPlayer
from gamehall.contest.programs import Program, key_of
from gamehall.contest.replays import read_rounds
from gamehall.contest.results import MatchResult, Outputs, RoundFault
from gamehall.ranking.pairing import derived_number
from gamehall.ranking.scores import round_points
from gamehall.storage.database import Database, open_database

OnPlayed = Callable[[MatchResult], Awaitable[None]]  # Not called for a pair that was stored.


class GradedPair(msgspec.Struct, frozen=True):
    """It is stored as JSON, so a field keeps its name, and a new one needs a default."""

    match: int  # Its number in the folder's records.
    score: tuple[int, int]
    play: str  # A digest of every turn and fault.
    faults: list[RoundFault]
    outputs: Outputs  # Only that of a bot with a fault is kept.
    draws: int = 0

    @property
    def points(self) -> tuple[float, float]:
        return round_points(self.score, self.draws)


class GradedPairs:
    def __init__(
        self,
        game: Game,
        player: MatchPlayer,
        evidence: EvidenceStore,
        conditions: str,
        database: Database,
        last_match_id: int,
    ) -> None:
        self.game = game
        self.player = player
        self._evidence = evidence
        self._conditions = conditions
        self._database = database
        self._match_ids = itertools.count(last_match_id + 1)

    def key(self, kind: str, first: Program, second: Program, number: int) -> EvidenceKey:
        return EvidenceKey(kind, self._conditions, first.key, second.key, number)

    async def get_or_play(
        self,
        kind: str,
        first: Program,
        second: Program,
        number: int,
        opening: tuple[str, ...],
        on_played: OnPlayed | None = None,
    ) -> GradedPair:
        """Pairs with the same `opening` labels and `number` have the same random opening."""

        async def play() -> GradedPair:
            seed = derived_number(self.game.match.seed or 0, *opening, number)
            result = await self._play(first, second, seed)
            if on_played is not None:
                await on_played(result)
            return _graded_pair(result)

        key = self.key(kind, first, second, number)
        return await self._evidence.get_or_create(key, GradedPair, play)

    async def stored(self, kind: str) -> dict[EvidenceKey, GradedPair]:
        return await self._evidence.all_of(kind, self._conditions, GradedPair)

    async def recorded_faults(self, match_id: int) -> list[RoundFault]:
        rounds = await self._database.read(lambda db: list(read_rounds(self.game, db, match_id)))
        return [fault for each in rounds for fault in each.faults]

    async def _play(self, first: Program, second: Program, seed: int) -> MatchResult:
        match = ScheduledMatch(
            id=next(self._match_ids),
            entrants=(first.entrant, second.entrant),
            rounds=2,
            openings="random",
            seed=seed,
        )
        result = await self.player.play(match)
        # The replay is on disk before the evidence that refers to it.
        statements = [
            records.store_payload(match.id, each.number, each.winner, each.payload)
            for each in result.rounds
        ]
        await self._database.commit(*statements, records.store_match(result.summary))
        return result


def _graded_pair(result: MatchResult) -> GradedPair:
    faults = result.faults
    faulty = {fault.player for fault in faults}
    first_output = result.outputs[0] if 1 in faulty else ""
    second_output = result.outputs[1] if 2 in faulty else ""
    return GradedPair(
        match=result.summary.id,
        score=result.score,
        play=key_of([each.turns for each in result.rounds], [fault.kind for fault in faults]),
        faults=faults,
        outputs=(first_output, second_output),
        draws=result.draws,
    )


@contextlib.asynccontextmanager
async def open_graded_pairs(
    game: Game, player: MatchPlayer, evidence: EvidenceStore, conditions: str, folder: Path
) -> AsyncIterator[GradedPairs]:
    path = str(folder / game.facts.records_file)
    async with open_database(path, game.facts.records) as database:
        last_match_id = await database.read(records.last_match_id)
        yield GradedPairs(game, player, evidence, conditions, database, last_match_id)
