"""Two bots, pair of rounds after pair of rounds, until it is clear which is stronger."""

import difflib
import hashlib
import itertools
import os
import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import click
import msgspec
import structlog
import trio

from arena.bots.levels import LEVELS, require_level
from arena.match.results import RoundRecord
from arena.settings import MatchSettings
from arena.tournament.local_runner import LocalRunner, Recording, ScheduledMatch
from arena.tournament.scoring import fault_column, is_absence
from gamehall.errors import GamehallError
from gamehall.ranking.pairing import derived_number
from gamehall.ranking.sprt import SequentialTest
from gamehall.submissions.archives import is_archive
from gamehall.submissions.commands import parse_command
from gamehall.submissions.entrants import (
    Entrant,
    built_in,
    entrant_at,
    entrant_for_command,
    entrant_for_file,
)
from gamehall.text import printable

log = structlog.get_logger()

_EXACT_UP_TO = 50_000
_LEAD_PER_JOB = 16  # Pairs that may be finished while an earlier one is still being played.


def duellist(text: str) -> Entrant:
    """A level, a folder or zip file, a program, or a command. `./greedy` is a folder."""
    if text in LEVELS:
        require_level(text)
        return built_in(text)
    path = Path(text)
    if text and os.path.exists(text):  # noqa: PTH110 - unlike Path's, it takes any text.
        if path.is_dir() or is_archive(path.name):
            return entrant_at(path)
        return entrant_for_file(path)
    close = difflib.get_close_matches(text, LEVELS, n=1, cutoff=0.8)
    if close and text.isalpha() and not shutil.which(text):
        raise click.UsageError(f"There is no bot '{printable(text)}'. Did you mean {close[0]}?")
    try:
        if words := parse_command(text):
            return entrant_for_command(words, name=text)
    except ValueError as error:
        raise click.UsageError(f"{printable(text)} is no command: {str(error).lower()}.") from None
    raise click.UsageError(f"A bot is a folder, a command, or one of {', '.join(LEVELS)}.")


class DistinctCount:
    """Exact up to a bound. Beyond it, an estimate from a sample of that size."""

    def __init__(self, exact_up_to: int = _EXACT_UP_TO) -> None:
        self._bound, self._one_in = exact_up_to, 1
        self._sample: set[int] = set()

    def add(self, item: bytes) -> None:
        number = int.from_bytes(hashlib.blake2b(item, digest_size=8).digest())
        if number % self._one_in == 0:
            self._sample.add(number)
        if len(self._sample) > self._bound:
            self._one_in *= 2
            self._sample = {each for each in self._sample if each % self._one_in == 0}

    def __len__(self) -> int:
        return len(self._sample) * self._one_in


class Duel:
    """Pairs count in the order in which they began: quick ones first would bias the test."""

    def __init__(
        self, players: tuple[str, str], settings: MatchSettings, test: SequentialTest
    ) -> None:
        self.players, self.settings, self.test = players, settings, test
        self.pairs = [0, 0, 0]  # Lost, split and won by the first bot.
        self.score = [0, 0]
        self.faults = [Counter[str](), Counter[str]()]
        self.distinct = DistinctCount()
        self.played_out = 0  # Rounds that were not forfeited unplayed.
        self.decision: str | None = None
        self._finished: dict[int, Recording] = {}

    @property
    def rounds(self) -> int:
        return 2 * sum(self.pairs)

    async def play(
        self, runner: LocalRunner, *, jobs: int, nodes: int | None, on_pair: Callable[[], None]
    ) -> None:
        numbers, lead = itertools.count(), trio.Semaphore(jobs * _LEAD_PER_JOB)

        async def work() -> None:
            while True:
                await lead.acquire()
                if (number := next(numbers)) >= self.settings.rounds // 2:
                    return lead.release()
                self._finished[number] = await self._play_pair(runner, number, nodes)
                while not self.decision and (pair := self._finished.pop(sum(self.pairs), None)):
                    self._count(pair)
                    lead.release()
                    on_pair()
                if self.decision:
                    nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            for _ in range(jobs):
                nursery.start_soon(work)

    async def _play_pair(self, runner: LocalRunner, number: int, nodes: int | None) -> Recording:
        seed = derived_number(self.settings.seed or 0, "pair", number)
        settings = msgspec.structs.replace(self.settings, rounds=2, seed=seed)
        scheduled = ScheduledMatch(number + 1, self.players, settings, (nodes, nodes))
        return await runner.record(scheduled)

    def _count(self, pair: Recording) -> None:
        for record in pair.rounds:
            self._note_faults(record, pair)
            self.distinct.add(msgspec.json.encode((record.first, record.starts, record.turns)))
            self.played_out += 1
        assert pair.record is not None
        first, second = pair.record.score
        self.score = [self.score[0] + first, self.score[1] + second]
        self.pairs[1 + (first > second) - (first < second)] += 1
        self.decision = self.test.decision(self.pairs)

    def _note_faults(self, record: RoundRecord, pair: Recording) -> None:
        for fault in record.faults:
            side = fault.player - 1
            name, counts = self.players[side], self.faults[side]
            if is_absence(fault) and not self.rounds:
                said = "".join(f"\n  {printable(line)}" for line in pair.outputs[side].splitlines())
                raise GamehallError(f"{name} cannot play. {fault.hint}{said}")
            counts[fault_column(fault)] += 1
            if counts[fault_column(fault)] == 1:
                hint = {"hint": fault.hint} if fault.hint else {}
                log.warning("fault", bot=name, message=fault.message, **hint)
