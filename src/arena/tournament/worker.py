"""What runs on a cluster's worker. Dask calls `play` and `leave` in its threads.

Each run of a tournament gets a thread with its own Trio loop and venue, which keeps the builds.
Requests and answers are MessagePack, so nothing in them depends on the version of Python.
"""

import contextlib
import importlib.metadata
import io
import threading
from collections import defaultdict
from concurrent.futures import Future
from pathlib import PurePosixPath

import msgspec
import trio

from arena.bots.levels import require_level
from arena.results import MatchRecord, RoundRecord
from arena.tournament.runner import reason_of
from arena.tournament.settings import LaunchSettings
from arena.tournament.submissions.entrants import Entrant
from arena.tournament.submissions.submission import File
from arena.tournament.venue import Fixture, Venue, open_venue
from shared.errors import GamehallError

_IDLE_TIME = 3600.0  # A runner that was killed never says that it is done.


class Packed(msgspec.Struct, frozen=True):
    path: str
    content: bytes
    executable: bool
    link: str | None


class Submission(msgspec.Struct, frozen=True):
    entrant: Entrant
    files: list[Packed]


class Request(msgspec.Struct, frozen=True):
    launch: LaunchSettings
    fixture: Fixture
    submissions: list[Submission] = []  # Those that an answer has called `missing`.


class Answer(msgspec.Struct):
    missing: list[str] = []
    failure: str | None = None
    warning: str | None = None
    record: MatchRecord | None = None
    rounds: list[RoundRecord] = []
    outputs: tuple[str, str] = ("", "")

    async def round_played(self, record: RoundRecord) -> None:
        self.rounds.append(record)

    async def decided(self, record: MatchRecord) -> None:
        self.record = record


# A worker calls plain functions, so only the module can keep something between two of them.
_guests: dict[str, "_Guest"] = {}
_guests_lock = threading.Lock()


def version() -> str:
    return importlib.metadata.version("gamehall")


def play(run: str, runner_version: str, data: bytes) -> bytes:
    try:
        if runner_version != version():
            raise GamehallError(f"It has Gamehall {version()}, not {runner_version}.")
        request = msgspec.msgpack.decode(data, type=Request)
        with _guests_lock:
            guest = _guests.get(run) or _guests.setdefault(run, _Guest(run, request.launch))
        answer = trio.from_thread.run(guest.play, request, trio_token=guest.ready.result())
    except (Exception, trio.Cancelled) as error:
        answer = Answer(failure=reason_of(error))
    return msgspec.msgpack.encode(answer)


def leave(run: str) -> None:
    """End the run's matches, and remove its builds."""
    if (guest := _guests.get(run)) is not None:
        with contextlib.suppress(Exception):  # It has failed or ended already.
            guest.ready.result().run_sync_soon(guest.lifetime.cancel)


class _Guest:
    def __init__(self, run: str, launch: LaunchSettings) -> None:
        self.ready: Future[trio.lowlevel.TrioToken] = Future()
        self.lifetime = trio.CancelScope()
        self._matches: set[trio.CancelScope] = set()
        self._building: defaultdict[str, trio.Lock] = defaultdict(trio.Lock)
        threading.Thread(target=self._live, args=(run, launch), daemon=True).start()

    def _live(self, run: str, launch: LaunchSettings) -> None:
        failure = None
        try:
            trio.run(self._host, launch)
        except Exception as error:
            failure = error
        with _guests_lock:
            del _guests[run]
        if failure is not None and not self.ready.done():
            self.ready.set_exception(failure)

    async def _host(self, launch: LaunchSettings) -> None:
        async with open_venue(launch, may_share_cores=False) as venue:
            self._venue: Venue = venue
            self.ready.set_result(trio.lowlevel.current_trio_token())
            with self.lifetime:
                await trio.sleep_forever()
            for scope in self._matches:
                scope.cancel()
            while self._matches:  # noqa: ASYNC110 - they only have to kill their bots.
                await trio.sleep(0.05)

    async def play(self, request: Request) -> Answer:
        with trio.CancelScope() as scope:
            self._matches.add(scope)
            self.lifetime.deadline = float("inf")
            try:
                return await self._play(request)
            finally:
                self._matches.remove(scope)
                if not self._matches:
                    self.lifetime.deadline = trio.current_time() + _IDLE_TIME
        return Answer(failure="The run has ended.")

    async def _play(self, request: Request) -> Answer:
        venue = self._venue
        for submission in request.submissions:
            await self._build(submission)
        answer = Answer(warning=venue.launcher.warning)
        for name in request.fixture.players:
            async with self._building[name]:  # Another match may be building it.
                answer.missing += [] if name in venue.built else [name]
        if not answer.missing:
            answer.outputs = await venue.play(request.fixture, answer)
        return answer

    async def _build(self, submission: Submission) -> None:
        entrant, venue = submission.entrant, self._venue
        if entrant.level is not None:
            require_level(entrant.level)
        async with self._building[entrant.name]:
            if entrant.name not in venue.built:
                files = [_unpacked(file) for file in submission.files]
                venue.built[entrant.name] = await venue.launcher.build(entrant, files)


def _unpacked(file: Packed) -> File:
    path, size = PurePosixPath(file.path), len(file.content)
    return File(path, size, lambda: io.BytesIO(file.content), file.executable, file.link)
