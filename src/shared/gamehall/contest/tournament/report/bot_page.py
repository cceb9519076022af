"""What one bot's page tells its author. Nothing that another bot wrote gets in here."""

import sqlite3
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gamehall.contest import records
from gamehall.contest.game import Game
from gamehall.contest.replays import Replay, read_rounds
from gamehall.contest.results import RoundFault
from gamehall.contest.tournament.store import read_output
from gamehall.ranking.standings import Appearance, Standing

MAX_TURNS = 100_000  # In the replays of one page: a few megabytes.
_TURNS_PER_ROUND = 10  # A round takes as much room as so many turns, beside its own.
_MAX_KINDS_OF_FAULT = 200
_MAX_PLACES = 12
_MAX_SAMPLES = 200_000


class FaultLocation(NamedTuple):
    match: int
    round: int


@dataclass
class RepeatedFault:
    """A fault, and where it happened in just this way."""

    fault: RoundFault
    count: int = 0
    places: list[FaultLocation] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.fault.detail if self.fault.is_absence else self.fault.message


class Timing:
    def __init__(self) -> None:
        self.turns = 0
        self.over_free_time = 0  # Turns.
        self.total = 0.0  # Seconds.
        self.longest = 0.0
        self._samples: list[float] = []

    def add(self, seconds: Sequence[float], free_time: float) -> None:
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


class ListedMatch(NamedTuple):
    appearance: Appearance
    replay: Replay
    timing: Timing


class BotPage:
    def __init__(
        self, game: Game, row: Standing, matches: sqlite3.Connection, own: sqlite3.Connection
    ) -> None:
        self._game = game
        self._turns_per_match = MAX_TURNS // max(1, len(row.matches))
        self.timing = Timing()
        self.findings: dict[object, RepeatedFault] = {}
        self.cut_short = False  # Some replay lacks its later rounds.
        self.matches = [self._read(appearance, matches) for appearance in row.matches]
        self.outputs: dict[str, list[int]] = {}  # Each text, and the matches that gave it.
        for pairing, _, side in row.matches:
            text = read_output(own, pairing.id, side + 1)
            if text.strip():
                self.outputs.setdefault(text, []).append(pairing.id)

    def _read(self, appearance: Appearance, db: sqlite3.Connection) -> ListedMatch:
        game, match_id, player = self._game, appearance.pairing.id, appearance.side + 1
        timing, room = Timing(), self._turns_per_match
        shown_rounds = []
        for result in read_rounds(game, db, match_id):
            seconds = result.think_times[appearance.side]
            timing.add(seconds, game.match.move_time)
            self.timing.add(seconds, game.match.move_time)
            for fault in result.faults:
                if fault.player == player:
                    self._note(fault, FaultLocation(match_id, result.number))
            if room > 0:
                shown_rounds.append(game.replay_round(result.payload, [player]))
                room -= len(result.turns) + _TURNS_PER_ROUND
            else:
                self.cut_short = True
        analyses = records.analyses_of(db, match_id, len(shown_rounds))
        replay = Replay(records.read_summary(db, match_id), shown_rounds, analyses)
        return ListedMatch(appearance, replay, timing)

    def _note(self, fault: RoundFault, place: FaultLocation) -> None:
        key = (fault.message, fault.hint, fault.received)
        if key in self.findings or len(self.findings) < _MAX_KINDS_OF_FAULT:
            finding = self.findings.setdefault(key, RepeatedFault(fault))
            finding.count += 1
            if len(finding.places) < _MAX_PLACES:
                finding.places.append(place)
