"""What one bot's page tells its author. Nothing that another bot wrote gets in here."""

import sqlite3
import statistics
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from arena.analysis.stored import analyses_of
from arena.match.results import Fault, MatchRecord, RoundRecord
from arena.records import matches as records
from arena.tournament.scoring import is_absence, without_others_words
from arena.tournament.store import read_output
from gamehall.ranking.standings import Appearance, Standing

MAX_TURNS = 100_000  # In the replays of one page: a few megabytes.
_MAX_KINDS_OF_FAULT = 200
_MAX_PLACES = 12
_MAX_SAMPLES = 200_000


class FaultLocation(NamedTuple):
    match: int
    round: int


@dataclass
class RepeatedFault:
    """A fault, and where it happened in just this way."""

    fault: Fault
    count: int = 0
    places: list[FaultLocation] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.fault.detail if is_absence(self.fault) else self.fault.message


class Timing:
    def __init__(self) -> None:
        self.turns, self.total, self.longest, self.over_free_time = 0, 0.0, 0.0, 0
        self._samples: list[float] = []

    def add(self, seconds: list[float], free_time: float) -> None:
        self.turns += len(seconds)
        self.total += sum(seconds)
        self.longest = max([self.longest, *seconds])
        self.over_free_time += sum(each > free_time for each in seconds)
        self._samples += seconds[: _MAX_SAMPLES - len(self._samples)]

    @property
    def mean(self) -> float:
        return self.total / self.turns

    @property
    def median(self) -> float:
        return statistics.median(self._samples)


class Replay(NamedTuple):
    appearance: Appearance
    record: MatchRecord
    rounds: list[RoundRecord]
    timing: Timing
    analyses: dict[int, msgspec.Raw]


class BotPage:
    def __init__(self, row: Standing, matches: sqlite3.Connection, own: sqlite3.Connection) -> None:
        self.timing = Timing()
        self.findings: dict[object, RepeatedFault] = {}
        self.outputs: dict[str, list[int]] = {}  # Each text, and the matches that gave it.
        self.cut_short = False
        self._turns_per_match = MAX_TURNS // max(1, len(row.matches))
        self.replays = [self._read(appearance, matches) for appearance in row.matches]
        for pairing, _, side in row.matches:
            if (text := read_output(own, pairing.id, side + 1)).strip():
                self.outputs.setdefault(text, []).append(pairing.id)

    def _read(self, appearance: Appearance, matches: sqlite3.Connection) -> Replay:
        match, player = records.require_match(matches, appearance.pairing.id), appearance.side + 1
        replay, room = Replay(appearance, match, [], Timing(), {}), self._turns_per_match
        for record in records.rounds_of(matches, match.id):
            seconds = record.think_times[record.first != player :: 2]
            for timing in (self.timing, replay.timing):
                timing.add(seconds, match.settings.move_time)
            for fault in record.faults:
                if fault.player == player:
                    self._note(fault, FaultLocation(match.id, record.number))
            if room > 0:
                replay.rounds.append(without_others_words(record, [player]))
            self.cut_short |= room <= 0
            room -= len(record.turns) + 10
        replay.analyses.update(analyses_of(matches, match.id, len(replay.rounds)))
        return replay

    def _note(self, fault: Fault, place: FaultLocation) -> None:
        key = (fault.message, fault.hint, fault.received)
        if key in self.findings or len(self.findings) < _MAX_KINDS_OF_FAULT:
            finding = self.findings.setdefault(key, RepeatedFault(fault))
            finding.count += 1
            finding.places = [*finding.places, place][:_MAX_PLACES]
