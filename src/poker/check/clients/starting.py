"""Finding out how a client is started: by itself, with arguments, or with typed answers."""

import contextlib
import re
from collections.abc import AsyncIterator
from typing import NamedTuple

from gamehall.check.scoresheet import Failed, Hindered
from gamehall.check.verdicts import Finding, last_lines
from gamehall.launch.cores import Slots
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.meeting import StartedBot, meet
from gamehall.submissions.commands import Command
from poker.check.arguments import PLAYERS_NAME, guessed_start, started_with, usual_arguments
from poker.settings import PORT

_NEEDS_A_SCREEN = re.compile(
    r"\$DISPLAY|DISPLAY variable|HeadlessException|[Cc]annot open display|connect to display"
    r"|platform plugin|No module named '_?tkinter'|package javafx|libawt_xawt"
)
_ASKS_FOR_HOST = re.compile(r"host|serv|szerver|addr|adres|\bip\b|cím", re.IGNORECASE)
_MOST_QUESTIONS = 3  # The host, the port and a name. Each costs one --start-time.
_EXPECTED = "the client builds, starts and connects to the server"
_EXAMPLE = '[client]\narguments = "localhost 3000"\nstart = "Anna"   # typed at its start'


class _Attempt(NamedTuple):
    client: StartedBot  # It has been ended, so its output is complete.

    @property
    def output(self) -> str:
        return self.client.output.text().strip()

    @property
    def connected(self) -> bool:
        return self.client.connection is not None

    @property
    def waited(self) -> bool:
        """Whether it still ran, unconnected, when its time to connect was over."""
        process = self.client.process
        return not self.connected and process is not None and process.killed


class ClientStarter:
    def __init__(self, launcher: Launcher, built: Built, opening: str, cores: Slots) -> None:
        """`opening` is what its poker.toml wants typed at the start."""
        self.undriven = ""  # Why staff have to try it, if they do.
        self._launcher = launcher
        self._built = built
        self._opening = opening
        self._cores = cores
        self._port = launcher.settings.port or PORT
        self._arguments: Command = ()
        self._answers: Command = ()

    @contextlib.asynccontextmanager
    async def start(self) -> AsyncIterator[StartedBot]:
        built = started_with(self._built, self._arguments)
        typing = "".join(f"{line}\n" for line in (*self._opening.splitlines(), *self._answers))
        async with contextlib.AsyncExitStack() as stack:
            async with self._cores:
                client = await stack.enter_async_context(meet(self._launcher, built, typing=typing))
            if client.arrivals is not None:
                await client.arrivals.end()
            yield client

    async def find_way(self) -> Finding | None:
        """Returns a warning if that took a guess. Raises `Failed` or `Hindered` if none works."""
        first = await self._attempt()
        if first.connected:
            return None
        if _NEEDS_A_SCREEN.search(self._built.output if self._built.problem else first.output):
            self.undriven = "it needs a screen"
            raise Hindered("it is graphical; use poker check --client --listen")
        latest = first
        if first.client.process is not None and not first.waited:
            latest = await self._try_arguments()
        if latest.waited:
            latest = await self._answer_questions(latest)
        if latest.connected:
            self.undriven = ""
            return guessed_start("client", self._arguments, self._answers)
        raise self.absence(first.client)

    def absence(self, client: StartedBot) -> Failed:
        happened = client.problem or ""
        if self._built.problem is not None:
            output = "\n".join(self._built.output.splitlines()[:30])
            return Failed(Finding(expected=_EXPECTED, happened=happened, cause="", output=output))
        if self.undriven:
            cause = "it waits for the keyboard, and the usual answers did not make it connect"
        else:
            cause = "it fails as it starts, or connects elsewhere; see its output"
        return Failed(
            Finding(
                expected=_EXPECTED,
                happened=happened,
                cause=f"{cause}. What it needs at its start goes into poker.toml, like this",
                picture=_EXAMPLE,
                output=last_lines(client.output.text()),
            )
        )

    async def _attempt(self) -> _Attempt:
        async with self.start() as client:
            return _Attempt(client)

    async def _try_arguments(self) -> _Attempt:
        """Keep the first arguments with which it does not end."""
        for arguments in usual_arguments("client", self._port):
            self._arguments = arguments
            attempt = await self._attempt()
            if attempt.connected or attempt.waited:
                break
        return attempt

    async def _answer_questions(self, attempt: _Attempt) -> _Attempt:
        """Start it again with one more answer, for as long as that takes it further."""
        answered = ""
        for _ in range(_MOST_QUESTIONS):
            question = attempt.output.removeprefix(answered).rpartition("\n")[2]
            answered = attempt.output
            self._answers = (*self._answers, self._answer_to(question))
            attempt = await self._attempt()
            if attempt.waited and attempt.output == answered:
                break  # Typing makes no difference to it.
            self.undriven = "it asks questions before it connects, and our answers did not do"
            if not attempt.waited:
                break
        return attempt

    def _answer_to(self, question: str) -> str:
        if "port" in question.lower():
            return str(self._port)
        return "localhost" if _ASKS_FOR_HOST.search(question) else PLAYERS_NAME
