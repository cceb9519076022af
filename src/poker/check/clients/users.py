"""Who uses a checked client: the checker on its terminal, or a person who is told what to do."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

import click
import trio

from gamehall.check.scoresheet import NotObserved
from gamehall.launch.running import Running

_ESCAPE = re.compile(r"\x1b(\[[0-9;?]*[ -/]*[@-~]|][^\x07]*\x07)")
_QUIET = 0.1  # Seconds without output, after which a client has said all.
_TASKS = {
    "create": "Create the room {room}, with a minimum bet of {min_bet}.",
    "join": "Join the room {room}.",
    "leave": "Leave the room {room}.",
    "bet": "Bet {credits} in the room {room}.",
}


class Sight(NamedTuple):
    """Something that a client should show."""

    what: str
    is_in: Callable[[str], object]


class User(Protocol):
    async def give(
        self, verb: str, values: Mapping[str, object], *, part: slice = slice(None)
    ) -> None:
        """`part` of the keystrokes, where the command is interrupted."""

    async def look_away(self) -> None:
        """What the client has shown so far no longer counts."""

    async def sees(self, sight: Sight) -> bool: ...


class Typist:
    def __init__(self, process: Running, templates: Mapping[str, str], patience: float) -> None:
        self._process, self._templates, self._patience = process, templates, patience

    @property
    def screen(self) -> str:
        return _ESCAPE.sub("", self._process.output.unread.decode(errors="replace"))

    async def give(
        self, verb: str, values: Mapping[str, object], *, part: slice = slice(None)
    ) -> None:
        text = re.sub(r"\{(\w+)}", lambda found: str(values[found[1]]), self._templates[verb])
        for line in (text.rstrip("\n") + "\n")[part].splitlines(keepends=True):
            await self._settle()  # A menu may throw away what was typed before it asked.
            self._process.type(line)

    async def look_away(self) -> None:
        await self._settle()
        self._process.output.unread = b""

    async def sees(self, sight: Sight) -> bool:
        with trio.move_on_after(self._patience):
            while not sight.is_in(self.screen) and self._process.status is None:
                await self._settle()
        await self._settle()
        return bool(sight.is_in(self.screen))

    async def _settle(self) -> None:
        size = -1
        with trio.move_on_after(10 * _QUIET):
            while size != (size := self._process.output.size):  # noqa: ASYNC110 - silence has no event.
                await trio.sleep(_QUIET)


class Person:
    async def give(
        self, verb: str, values: Mapping[str, object], *, part: slice = slice(None)
    ) -> None:
        task = _TASKS[verb].format(**values)
        if part.stop is not None:
            await self._ask(
                f"Begin this, but do not send it yet: {task} Then press Enter here.", ()
            )
        else:
            click.echo("Now send it." if part.start else task, err=True)

    async def look_away(self) -> None:
        await trio.lowlevel.checkpoint()

    async def sees(self, sight: Sight) -> bool:
        return await self._ask(f"Does the client show {sight.what}? [y/n]", "yn") == "y"

    async def _ask(self, question: str, answers: Sequence[str]) -> str:
        while True:
            click.echo(f"{question} ", nl=False, err=True)
            if not (line := await trio.to_thread.run_sync(_read_line, abandon_on_cancel=True)):
                raise NotObserved("nobody answered at the checker's terminal")
            if not answers or line[:1].lower() in answers:
                return line[:1].lower()


def _read_line() -> str:
    """Unbuffered, since a thread left inside `sys.stdin` would block the exit."""
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keyboard:
        return keyboard.readline(1024).decode(errors="replace")
