"""What runs on a cluster's worker. Dask calls `play` and `leave` in its threads.

Each run of a tournament or a ladder gets a thread with a Trio loop of its own. There, matches are
played by a `LocalPool`, just as they are without a cluster.
"""

import contextlib
import math
import threading
from concurrent.futures import Future

import msgspec
import trio

from gamehall.contest.builds import Builds, CannotBuild
from gamehall.contest.cluster.messages import WorkerAnswer, WorkerRequest, unpack_file, unpack_game
from gamehall.contest.game import CheckResult, Game
from gamehall.contest.local_pool import LocalPool, open_local_pool
from gamehall.contest.player import Recording
from gamehall.errors import GamehallError, reason_of
from gamehall.launch.cores import available_cores
from gamehall.launch.launcher import open_launcher
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.files import File

_IDLE_TIME = 3600.0  # A run ends after so many idle seconds, since a killed one never says so.

# A worker calls plain functions, so only the module can keep something between two of them.
_runs: dict[str, "_Run"] = {}
_runs_lock = threading.Lock()


def play(run_id: str, data: bytes) -> bytes:
    try:
        request = msgspec.msgpack.decode(data, type=WorkerRequest)
        with _runs_lock:
            if run_id not in _runs:
                _runs[run_id] = _Run(run_id, unpack_game(request.game))
            run = _runs[run_id]
        answer = trio.from_thread.run(run.play, request, trio_token=run.ready.result())
    except (Exception, trio.Cancelled) as error:
        answer = WorkerAnswer(failure=reason_of(error))
    return msgspec.msgpack.encode(answer)


def leave(run_id: str) -> None:
    """End the run's matches, and remove its builds."""
    run = _runs.get(run_id)
    if run is not None:
        with contextlib.suppress(Exception):  # It has failed or ended already.
            run.ready.result().run_sync_soon(run.lifetime.cancel)


class _Run:
    _builds: Builds  # These two are there once `ready` is set.
    _pool: LocalPool

    def __init__(self, run_id: str, game: Game) -> None:
        self.ready: Future[trio.lowlevel.TrioToken] = Future()
        self.lifetime = trio.CancelScope()
        self._game = game
        self._matches: set[trio.CancelScope] = set()
        threading.Thread(target=self._run_loop, args=(run_id,), daemon=True).start()

    async def play(self, request: WorkerRequest) -> WorkerAnswer:
        with trio.CancelScope() as scope:
            self._matches.add(scope)
            self.lifetime.deadline = math.inf
            try:
                return await self._play(request)
            finally:
                self._matches.remove(scope)
                if not self._matches:
                    self.lifetime.deadline = trio.current_time() + _IDLE_TIME
        return WorkerAnswer(failure="The run has ended.")

    def _run_loop(self, run_id: str) -> None:
        failure = None
        try:
            trio.run(self._serve)
        except Exception as error:
            failure = error
        with _runs_lock:
            del _runs[run_id]
        if failure is not None and not self.ready.done():
            self.ready.set_exception(failure)

    async def _serve(self) -> None:
        async with open_launcher(self._game.launch) as launcher:
            # Dask's threads already bound the work here, so there is no need for slots.
            self._builds = Builds(launcher, contextlib.nullcontext())
            async with open_local_pool(
                self._game, self._builds, available_cores(), may_share_cores=False
            ) as self._pool:
                self.ready.set_result(trio.lowlevel.current_trio_token())
                with self.lifetime:
                    await trio.sleep_forever()
                for scope in self._matches:
                    scope.cancel()
                while self._matches:  # noqa: ASYNC110 - they only have to kill their bots.
                    await trio.sleep(0.05)

    async def _play(self, request: WorkerRequest) -> WorkerAnswer:
        entrants = request.entrants
        for side, files in request.files.items():
            try:
                await self._build(entrants[side], [unpack_file(file) for file in files])
            except CannotBuild as error:
                return WorkerAnswer(failure=reason_of(error), cannot_build=side)
        missing = [side for side, each in enumerate(entrants) if not await self._builds.has(each)]
        if missing:
            return WorkerAnswer(missing=tuple(missing))
        warning = self._builds.launcher.warning
        if request.match is None:
            return WorkerAnswer(checked=await self._check(entrants[0]), warning=warning)
        recording = Recording()
        outputs = await self._pool.play(request.match, recording)
        return WorkerAnswer(recording.result(outputs), warning=warning)

    async def _check(self, entrant: Entrant) -> CheckResult:
        """It has one of Dask's threads, so its trials take turns."""
        builds = self._builds
        async with builds.use(entrant) as built:
            checked = await self._game.check(built, builds.launcher, trio.CapacityLimiter(1))
            await builds.require_intact(built)
        return checked

    async def _build(self, entrant: Entrant, files: list[File]) -> None:
        if entrant.level is not None:
            try:
                self._game.require_level(entrant.level)
            except GamehallError as error:
                raise CannotBuild(entrant, str(error)) from None
        await self._builds.prepare(entrant, files)
