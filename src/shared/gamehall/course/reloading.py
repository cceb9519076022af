"""Following `course.toml` and the games' files. A file that cannot be used changes nothing."""

import tomllib
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import structlog
import trio
from msgspec.structs import replace

from gamehall.course import settings
from gamehall.course.settings import Course
from gamehall.documents import parse_toml, read_text
from gamehall.errors import GamehallError, leaves, os_reason
from gamehall.games.definition import is_own_game
from gamehall.launch.launcher import open_launcher

log = structlog.get_logger()

_LOOK_EVERY = 0.5  # Seconds. A change counts once two looks agree, since a save takes a moment.
_TRY_AGAIN = 5.0  # A refused file may name a text or a folder that is made afterwards.


class Reloader:
    def __init__(
        self, course: Course, sandbox: str, put_in_force: Callable[[Course], Awaitable[None]]
    ) -> None:
        self.refusal = ""  # Why the file on disk is not the one in force.
        self._course = course
        self._sandbox = sandbox
        self._put_in_force = put_in_force
        self._path = trio.Path(course.folder, settings.FILE)
        self._lock = trio.Lock()

    async def watch(self) -> None:
        seen = judged = None
        judged_at = 0.0
        while True:
            await trio.sleep(_LOOK_EVERY)
            before, seen = seen, await self._look()
            is_due = bool(self.refusal) and trio.current_time() > judged_at + _TRY_AGAIN
            if seen == before and (seen != judged or is_due):
                judged, judged_at = seen, trio.current_time()
                await self.reload()

    async def _look(self) -> list[tuple[int, ...]]:
        course = self._course
        games = [each.game_file for each in course.assignments.values() if each.game_file]
        paths = [self._path, *(trio.Path(course.folder, each) for each in games)]
        try:
            found = [await path.stat() for path in paths]
        except OSError:
            return []  # `reload` says why.
        return [(each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in found]

    def _has_other_games(self) -> bool:
        folder, games = self._course.folder, self._course.games
        return any(settings.read_game(folder, written) != games[written] for written in games)

    async def reload(self) -> None:
        async with self._lock:
            refusal = ""
            try:
                text = await self.text_on_disk()
                if text != self._course.text or await trio.to_thread.run_sync(
                    self._has_other_games
                ):
                    course = await self.checked(text)
                    await self._put_in_force(course)
                    self._course = course
                    log.info("settings changed")
            except (ValueError, GamehallError) as error:
                refusal = str(error)
            if refusal and refusal != self.refusal:
                log.warning("settings refused", hint=refusal)
            self.refusal = refusal

    async def text_on_disk(self) -> str:
        """Raises ValueError."""
        try:
            return await trio.to_thread.run_sync(read_text, await self._path.read_bytes())
        except OSError as error:
            raise ValueError(f"it cannot be read: {os_reason(error)}.") from None

    async def checked(self, text: str) -> Course:
        """The course that `text` describes, if it can be served here. Raises ValueError."""

        def parse() -> Course:
            course = settings.parse_course(self._course.folder, text, sandbox=self._sandbox)
            settings.require_files(course)
            return course

        course = await trio.to_thread.run_sync(parse)
        try:
            await require_launchers(course)
        except* GamehallError as errors:
            raise ValueError(str(next(leaves(errors)))) from None
        return course


async def require_launchers(course: Course) -> None:
    """Without the sandbox that is asked for, this fails."""
    for assignment in course.assignments.values():
        launch = replace(assignment.exercise.launch, port=0)
        async with open_launcher(launch, hidden=[course.folder]):
            pass


def require_harmless(old_text: str, new_text: str) -> None:
    """For a change on the staff's page. Raises ValueError.

    Some keys have the server run code, show its files to programs, or trust another machine.
    Those are for whoever can edit the file itself.
    """
    old = list(_operators_keys(tomllib.loads(old_text)))
    for key, value in _operators_keys(parse_toml(new_text)):
        if (key, value) not in old:
            raise ValueError(f"'{key}' can be set only in the file on the server.")


def _operators_keys(document: dict[str, Any]) -> Iterator[tuple[str, object]]:
    yield "url", document.get("url")
    yield "lti", document.get("lti")
    for name, table in _table(document.get("assignments")).items():
        game = _table(table).get("game") or name
        if isinstance(game, str) and is_own_game(game):
            yield "game", game
        if mount := _table(_table(table).get("settings")).get("mount"):
            yield "mount", mount


def _table(value: object) -> dict[str, Any]:
    """What is no table is refused later, with its own message."""
    return value if isinstance(value, dict) else {}
