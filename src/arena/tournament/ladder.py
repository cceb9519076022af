"""The matches of a course's ladder, on this machine or on a cluster, and their replays."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Collection

import msgspec

from arena.match.results import MatchRecord, RoundRecord
from arena.settings import BotLaunchSettings
from arena.tournament.cluster import ClusterPool, open_cluster
from arena.tournament.graded_pairs import PairPlayer
from arena.tournament.local_runner import Recording
from arena.tournament.scoring import without_others_words
from arena.tournament.settings import ClusterSettings
from gamehall.course.plugin import Played
from gamehall.submissions.entrants import Entrant

# Fixed, so that a rating means the same all semester. Each level wins nearly every round against
# the one below, and a lead of 800 stands for 99 rounds in 100.
LEVEL_RATINGS = {"random": 0.0, "greedy": 800.0, "search": 1600.0, "strong": 2050.0}

Checked = Callable[[Entrant], Awaitable[Entrant]]


class _Replay(msgspec.Struct):
    match: MatchRecord
    rounds: list[RoundRecord]


class LadderMatches:
    def __init__(self, player: PairPlayer, checked: Checked, cluster: ClusterPool | None) -> None:
        self._player, self._checked, self._cluster = player, checked, cluster

    @property
    def remote_slots(self) -> int:
        return self._cluster.capacity if self._cluster else 0

    async def play(self, first: Entrant, second: Entrant, seed: int) -> Played:
        first, second = await self._checked(first), await self._checked(second)
        if (cluster := self._cluster) is None:
            played = await self._player.record(first, second, seed)
        else:
            cluster.entrants |= {first.name: first, second.name: second}
            played, scheduled = Recording(), self._player.schedule(first, second, seed)
            slot = await cluster.take_slot()
            try:
                played.outputs = await cluster.play(slot, scheduled, played)
            finally:
                cluster.free(slot)
        assert played.record is not None
        faults = {fault.player: str(fault.kind) for each in played.rounds for fault in each.faults}
        replay = msgspec.json.encode(_Replay(played.record, played.rounds))
        kinds = (faults.get(1, ""), faults.get(2, ""))
        return Played(played.record.score, kinds, played.outputs, replay)


@contextlib.asynccontextmanager
async def open_ladder_matches(
    player: PairPlayer, checked: Checked, cluster: str | None
) -> AsyncIterator[LadderMatches]:
    launch = player.runner.launcher.settings
    assert isinstance(launch, BotLaunchSettings)
    remote = open_cluster(ClusterSettings(cluster=cluster), launch) if cluster else None
    async with remote or contextlib.nullcontext() as pool:
        yield LadderMatches(player, checked, pool)


def replay_for(replay: bytes, number: int, names: tuple[str, str], own: Collection[int]) -> object:
    stored = msgspec.json.decode(replay, type=_Replay)
    match = msgspec.structs.replace(stored.match, id=number, players=names)
    return _Replay(match, [without_others_words(each, own) for each in stored.rounds])
