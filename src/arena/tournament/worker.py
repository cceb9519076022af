"""What runs on a cluster's worker. Dask calls `play` and `leave` in its threads.

Each run of a tournament gets a thread with its own Trio loop and runner, which keeps the builds.
Requests and answers are MessagePack, so nothing in them depends on the version of Python.
"""

import contextlib
import importlib.metadata
import threading
from collections import defaultdict
from concurrent.futures import Future

import msgspec
import trio

from arena.bots.levels import require_level
from arena.settings import BotLaunchSettings
from arena.tournament.local_runner import LocalRunner, Recording, ScheduledMatch, open_local_runner
from gamehall.errors import GamehallError, reason_of
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.files import File, made_file

_IDLE_TIME = 3600.0  # A runner that was killed never says that it is done.


class Packed(msgspec.Struct, frozen=True):
    path: str
    content: bytes
    executable: bool
    link: str | None


class Submission(msgspec.Struct, frozen=True):
    entrant: Entrant
    files: list[Packed]


class WorkerRequest(msgspec.Struct, frozen=True):
    launch: BotLaunchSettings
    scheduled: ScheduledMatch
    submissions: list[Submission] = []  # Those that an answer has called `missing`.


class WorkerAnswer(Recording):
    missing: tuple[str, ...] = ()
    failure: str | None = None
    warning: str | None = None


# A worker calls plain functions, so only the module can keep something between two of them.
_threads: dict[str, "_RunThread"] = {}
_threads_lock = threading.Lock()


def version() -> str:
    return importlib.metadata.version("gamehall")


def play(run: str, runner_version: str, data: bytes) -> bytes:
    try:
        if runner_version != version():
            raise GamehallError(f"It has Gamehall {version()}, not {runner_version}.")
        request = msgspec.msgpack.decode(data, type=WorkerRequest)
        with _threads_lock:
            thread = _threads.get(run) or _threads.setdefault(run, _RunThread(run, request.launch))
        answer = trio.from_thread.run(thread.play, request, trio_token=thread.ready.result())
    except (Exception, trio.Cancelled) as error:
        answer = WorkerAnswer(failure=reason_of(error))
    return msgspec.msgpack.encode(answer)


def leave(run: str) -> None:
    """End the run's matches, and remove its builds."""
    if (thread := _threads.get(run)) is not None:
        with contextlib.suppress(Exception):  # It has failed or ended already.
            thread.ready.result().run_sync_soon(thread.lifetime.cancel)


class _RunThread:
    def __init__(self, run: str, launch: BotLaunchSettings) -> None:
        self.ready: Future[trio.lowlevel.TrioToken] = Future()
        self.lifetime = trio.CancelScope()
        self._matches: set[trio.CancelScope] = set()
        self._building: defaultdict[str, trio.Lock] = defaultdict(trio.Lock)
        threading.Thread(target=self._live, args=(run, launch), daemon=True).start()

    def _live(self, run: str, launch: BotLaunchSettings) -> None:
        failure = None
        try:
            trio.run(self._host, launch)
        except Exception as error:
            failure = error
        with _threads_lock:
            del _threads[run]
        if failure is not None and not self.ready.done():
            self.ready.set_exception(failure)

    async def _host(self, launch: BotLaunchSettings) -> None:
        async with open_local_runner(launch, may_share_cores=False) as runner:
            self._runner: LocalRunner = runner
            self.ready.set_result(trio.lowlevel.current_trio_token())
            with self.lifetime:
                await trio.sleep_forever()
            for scope in self._matches:
                scope.cancel()
            while self._matches:  # noqa: ASYNC110 - they only have to kill their bots.
                await trio.sleep(0.05)

    async def play(self, request: WorkerRequest) -> WorkerAnswer:
        with trio.CancelScope() as scope:
            self._matches.add(scope)
            self.lifetime.deadline = float("inf")
            try:
                return await self._play(request)
            finally:
                self._matches.remove(scope)
                if not self._matches:
                    self.lifetime.deadline = trio.current_time() + _IDLE_TIME
        return WorkerAnswer(failure="The run has ended.")

    async def _play(self, request: WorkerRequest) -> WorkerAnswer:
        runner = self._runner
        for submission in request.submissions:
            await self._build(submission)
        answer = WorkerAnswer(warning=runner.launcher.warning)
        for name in request.scheduled.players:
            async with self._building[name]:  # Another match may be building it.
                answer.missing += () if name in runner.built else (name,)
        if not answer.missing:
            answer.outputs = await runner.play(request.scheduled, answer)
        return answer

    async def _build(self, submission: Submission) -> None:
        entrant, runner = submission.entrant, self._runner
        if entrant.level is not None:
            require_level(entrant.level)
        async with self._building[entrant.name]:
            if entrant.name not in runner.built:
                files = [_unpacked(file) for file in submission.files]
                runner.built[entrant.name] = await runner.launcher.build(entrant, files)


def _unpacked(file: Packed) -> File:
    return made_file(file.path, file.content)._replace(executable=file.executable, link=file.link)
