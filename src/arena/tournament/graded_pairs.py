"""The pairs of rounds that a grade rests on. Each is played once, and then remembered."""

import contextlib
import dataclasses
import itertools
import weakref
from collections.abc import AsyncIterator

import msgspec
import trio

from arena.match.results import Fault
from arena.records import matches as records
from arena.settings import DEFAULT_DB, MatchSettings
from arena.tournament.local_runner import LocalRunner, Recording, ScheduledMatch
from gamehall.grading.workspace import Workspace, key_of
from gamehall.launch.cores import Slots
from gamehall.launch.launcher import Built
from gamehall.storage.database import Database, open_database
from gamehall.submissions.entrants import Entrant


class PairResult(msgspec.Struct, frozen=True):
    match: int  # In the folder's arena.db.
    score: tuple[int, int]
    play: str  # A digest of every turn and fault.
    faults: list[Fault]
    outputs: tuple[str, str]  # Only of a bot that had a fault.


class PairPlayer:
    def __init__(
        self,
        runner: LocalRunner,
        workspace: Workspace,
        database: Database,
        *,
        settings: MatchSettings,
        nodes: int | None,
        slots: Slots,
        last_id: int,
    ) -> None:
        self.runner, self.slots = runner, slots
        self._workspace, self._database = workspace, database
        self._settings, self._nodes = settings, nodes
        self._ids = itertools.count(last_id + 1)
        self._building = weakref.WeakValueDictionary[str, trio.Lock]()

    async def built(self, entrant: Entrant) -> Built:
        """Only when it is needed, so that a run with nothing new builds nothing."""
        if entrant.name not in self.runner.built:
            # The slot comes first, so that urgent work never waits for a lock behind idle work.
            async with self.slots, self._building.setdefault(entrant.name, trio.Lock()):
                if entrant.name not in self.runner.built:
                    self.runner.built[entrant.name] = await self.runner.launcher.build(entrant)
        return self.runner.built[entrant.name]

    async def forget(self, name: str) -> None:
        if (built := self.runner.built.pop(name, None)) is not None:
            await self.runner.launcher.discard(built)

    def schedule(self, first: Entrant, second: Entrant, seed: int) -> ScheduledMatch:
        settings = msgspec.structs.replace(self._settings, rounds=2, openings="random", seed=seed)
        nodes = (self._nodes, self._nodes)
        return ScheduledMatch(next(self._ids), (first.name, second.name), settings, nodes)

    async def record(self, first: Entrant, second: Entrant, seed: int) -> Recording:
        """A pair that is not stored."""
        for entrant in (first, second):
            built = await self.built(entrant)
            recipe = msgspec.structs.replace(built.entrant.recipe, newline=entrant.recipe.newline)
            self.runner.built[entrant.name] = dataclasses.replace(
                built, entrant=msgspec.structs.replace(built.entrant, recipe=recipe)
            )
        async with self.slots:
            return await self.runner.record(self.schedule(first, second, seed))

    async def pair(self, key: str, first: Entrant, second: Entrant, seed: int) -> PairResult:
        return await self._workspace.remember(
            key, PairResult, lambda: self._play(first, second, seed)
        )

    async def _play(self, first: Entrant, second: Entrant, seed: int) -> PairResult:
        played = await self.record(first, second, seed)
        assert played.record is not None
        rounds = (records.store_round(played.record.id, each) for each in played.rounds)
        await self._database.commit(*rounds, records.store_match(played.record))
        faults = [fault for each in played.rounds for fault in each.faults]
        play = key_of([each.turns for each in played.rounds], [fault.kind for fault in faults])
        kept = [
            text * any(fault.player == n for fault in faults)
            for n, text in enumerate(played.outputs, 1)
        ]
        return PairResult(played.record.id, played.record.score, play, faults, (kept[0], kept[1]))


@contextlib.asynccontextmanager
async def open_pair_player(
    runner: LocalRunner,
    workspace: Workspace,
    settings: MatchSettings,
    *,
    nodes: int | None,
    slots: Slots,
) -> AsyncIterator[PairPlayer]:
    async with open_database(str(workspace.folder / DEFAULT_DB), records.SCHEMA) as database:
        last_id = await database.read(records.last_match_id)
        yield PairPlayer(
            runner,
            workspace,
            database,
            settings=settings,
            nodes=nodes,
            slots=slots,
            last_id=last_id,
        )
