"""Processes of our own for work that must stay off the event loop, such as a level's search.

A helper is a module of ours that answers each line of its input with one line.
"""

import contextlib
import itertools
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping

import trio

ANSWER_TIMEOUT = 600.0  # Far more than a helper needs to compile an engine and think.


class HelperFailure(Exception):
    """Not a `GamehallError`, since another try may work."""

    def __init__(self, message: str, last_words: bytes = b"") -> None:
        super().__init__(message)
        self.last_words = last_words


def helper_command(module: str, *arguments: str) -> list[str]:
    # -P keeps a student's own `arena.py` or `random.py` in the current folder off the path.
    return [sys.executable, "-P", "-m", module, *arguments]


class Helper:
    def __init__(self, process: trio.Process) -> None:
        self.pid = process.pid
        self._process = process

    async def ask(self, question: bytes) -> bytes:
        """An answer is a JSON array or object. Whatever else comes is the helper's last words."""
        questions, answers = self._process.stdin, self._process.stdout
        assert questions is not None and answers is not None
        received = bytearray()
        with trio.move_on_after(ANSWER_TIMEOUT), contextlib.suppress(trio.BrokenResourceError):
            await questions.send_all(question + b"\n")
            async for chunk in answers:
                received += chunk
                if received.startswith((b"[", b"{")) and received.endswith(b"\n"):
                    return bytes(received)
        raise HelperFailure(
            f"A process of ours ended, or gave no answer in {ANSWER_TIMEOUT:g} s.", bytes(received)
        )

    async def aclose(self) -> None:
        self._process.kill()
        with trio.CancelScope(shield=True):
            await self._process.wait()
            for pipe in filter(None, (self._process.stdin, self._process.stdout)):
                await pipe.aclose()


class HelperPool:
    """Keeps the processes between uses, since some take seconds to start."""

    def __init__(
        self, module: str, *, variables: Mapping[str, str] = {}, shows_errors: bool = False
    ) -> None:
        """With `shows_errors`, a helper's standard error is ours."""
        self._module = module
        self._variables = variables
        self._stderr = None if shows_errors else subprocess.DEVNULL
        self._idle: defaultdict[tuple[str, ...], list[Helper]] = defaultdict(list)

    @contextlib.asynccontextmanager
    async def borrow(self, *arguments: str) -> AsyncIterator[Helper]:
        idle = self._idle[arguments]
        helper = idle.pop() if idle else await self._start(arguments)
        try:
            yield helper
        except BaseException:  # It may still owe an answer.
            await helper.aclose()
            raise
        idle.append(helper)

    async def aclose(self) -> None:
        for helper in itertools.chain(*self._idle.values()):
            await helper.aclose()

    async def _start(self, arguments: tuple[str, ...]) -> Helper:
        try:
            process = await trio.lowlevel.open_process(
                helper_command(self._module, *arguments),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                env={**os.environ, **self._variables},
            )
        except OSError as error:
            raise HelperFailure(f"A process of ours did not start: {error}") from error
        return Helper(process)
