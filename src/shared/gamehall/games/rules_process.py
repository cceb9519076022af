"""Our side of the process that runs a game's rules."""

import contextlib
import functools
import os
import re
import statistics
import subprocess
import weakref
from collections.abc import AsyncIterator, Sequence
from typing import TypeVar

import msgspec

from gamehall.errors import GamehallError
from gamehall.games import messages
from gamehall.games.definition import Definition
from gamehall.games.messages import FILE_NAME, Flaw, Frames, Heading, Inspection, Position, Reply
from gamehall.launch.helpers import Helper, HelperFailure, HelperPool, helper_command

T = TypeVar("T")

PATIENCE = 10.0  # Seconds for one call of her code. The levels make thousands for one move.
_MODULE = "gamehall.games.rules_main"
# A set of strings then has the same order in every process, and so have the moves made from it.
_VARIABLES = {"PYTHONHASHSEED": "0"}
_STUCK_AT = re.compile(rf'File "{FILE_NAME}", line (\d+) in (\S+)')
_TRIAL_ROUNDS = 3
_MOST_OPENING_MOVES = 4
_OPENING_SHARE = 1 / 4  # Of a random round. More would decide a short game before a bot moves.


class RulesFailure(GamehallError):
    """A mistake in her rules. It ends the work, and is never a student's fault."""

    def __init__(self, flaw: Flaw, cause: str) -> None:
        preface = "The game's rules have failed, through no fault of a bot. "
        super().__init__(cause if flaw == "loads" else preface + cause)
        self.flaw = flaw
        self.cause = cause


class Description(msgspec.Struct, frozen=True):
    title: str
    text: str
    usual_moves: int  # In a random round.
    has_dice: bool
    first_position: str  # A `Position` as JSON, since a cluster's MessagePack holds no raw JSON.

    @property
    def opening_moves(self) -> int:
        """With random openings. A game with dice needs none."""
        if self.has_dice:
            return 0
        return max(1, min(_MOST_OPENING_MOVES, int(self.usual_moves * _OPENING_SHARE)))


class RulesProcess:
    """It holds one round at a time."""

    heading: Heading  # It is there once the game is loaded.

    def __init__(self, helper: Helper, label: str) -> None:
        self.pid = helper.pid
        self._helper = helper
        self._label = label

    async def begin(self, seed: int, opening_moves: int) -> Position:
        return await self.ask(messages.Begin(seed, opening_moves), Position)

    async def play(self, move: str) -> Position:
        return await self.ask(messages.Play(move), Position)

    async def choose(self, playouts: int | None, seed: int) -> str:
        return await self.ask(messages.Choose(playouts, seed), str)

    async def show(self) -> str:
        return await self.ask(messages.Show(), str)

    async def film(self) -> Frames:
        return await self.ask(messages.Film(), Frames)

    async def inspect(self, seed: int) -> Inspection:
        return await self.ask(messages.Inspect(seed), Inspection)

    async def ask(self, request: messages.Request, kind: type[T]) -> T:
        try:
            line = await self._helper.ask(msgspec.json.encode(request))
        except HelperFailure as error:
            _raise_if_stuck(error.last_words, self._label)
            raise
        return _value_of(line, kind)


class RulesPool:
    def __init__(self, definition: Definition, max_moves: int) -> None:
        self._load = messages.Load(definition, max_moves, PATIENCE)
        self._helpers = HelperPool(_MODULE, variables=_VARIABLES, shows_errors=True)
        self._headings = weakref.WeakKeyDictionary[Helper, Heading]()  # Of those that have it.

    @contextlib.asynccontextmanager
    async def borrow(self) -> AsyncIterator[RulesProcess]:
        async with self._helpers.borrow() as helper:
            rules = RulesProcess(helper, self._load.definition.label)
            if helper not in self._headings:
                self._headings[helper] = await rules.ask(self._load, Heading)
            rules.heading = self._headings[helper]
            yield rules

    async def aclose(self) -> None:
        await self._helpers.aclose()


@functools.lru_cache(maxsize=32)
def describe(definition: Definition, max_moves: int) -> Description:
    """Load the game and inspect a few rounds, so that a broken one is refused before any work."""
    requests: list[messages.Request] = [messages.Load(definition, max_moves, PATIENCE)]
    requests += [messages.Inspect(seed) for seed in range(_TRIAL_ROUNDS)]
    requests.append(messages.Begin(seed=0, opening_moves=0))
    done = subprocess.run(
        helper_command(_MODULE),
        input=msgspec.json.Encoder().encode_lines(requests),
        stdout=subprocess.PIPE,
        env=os.environ | _VARIABLES,
        check=False,
    )
    _raise_if_stuck(done.stdout, definition.label)
    lines = done.stdout.splitlines()
    for line in lines:
        _value_of(line, object)  # The process ends with its first failure, which this raises.
    if len(lines) < len(requests):
        cause = f"The process that runs {definition.label} ended with status {done.returncode}."
        raise RulesFailure("runs", cause)
    heading = _value_of(lines[0], Heading)
    rounds = [_value_of(line, Inspection) for line in lines[1:-1]]
    if all(each.outcome is None for each in rounds):
        raise RulesFailure("ends", endless(definition.label, rounds, max_moves))
    return Description(
        title=heading.title,
        text=heading.text,
        usual_moves=statistics.median_low(each.moves for each in rounds),
        has_dice=any(each.has_dice for each in rounds),
        first_position=msgspec.json.encode(_value_of(lines[-1], Position)).decode(),
    )


def endless(label: str, rounds: Sequence[Inspection], max_moves: int) -> str:
    count = sum(each.outcome is None for each in rounds)
    return (
        f"{label}: {count} of {len(rounds)} random rounds had not ended after {max_moves:,} moves. "
        "See that outcome ends every round, or raise the setting max_moves (--max-moves)."
    )


def _value_of(line: bytes, kind: type[T]) -> T:
    reply: Reply[T] = msgspec.json.decode(line, type=Reply[kind])  # type: ignore[valid-type]
    if reply.failure is not None:
        raise RulesFailure(reply.failure.flaw, reply.failure.message)
    assert reply.value is not None
    return reply.value


def _raise_if_stuck(output: bytes, label: str) -> None:
    """`faulthandler` begins with "Timeout", and lists the innermost call first."""
    heading = re.search(rb"^Timeout \(", output, re.MULTILINE)
    if heading is None:
        return
    found = _STUCK_AT.search(output[heading.start() :].decode(errors="replace"))
    place = f"{label}, line {found[1]}, in {found[2]}" if found else label
    cause = f"{place}: it was still running after {PATIENCE:g} s, as in a loop that never ends."
    raise RulesFailure("runs", cause) from None
