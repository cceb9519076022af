"""Isola as `gamehall.contest` knows it: its settings, levels, checker, referee and replay."""

import contextlib
from collections.abc import AsyncIterator, Collection
from pathlib import Path
from typing import ClassVar

import msgspec

from arena.bots.levels import fallback_notice, require_level
from arena.check.run import Checker
from arena.check.scenarios import SCENARIOS
from arena.match.observer import Observer
from arena.match.results import RoundRecord
from arena.match.searchers import Searchers
from arena.records.matches import SCHEMA
from arena.settings import BotLaunchSettings, MatchSettings
from arena.tournament.refereeing import IsolaReferee
from arena.tournament.rounds import FAULT_COLUMNS, round_result, without_others_words
from gamehall.check.scoresheet import OnVerdicts
from gamehall.contest.game import BuiltInLevel, CheckResult, GameFacts, ReplayViewer, nodes_of
from gamehall.contest.results import RoundResult
from gamehall.launch.cores import Slots
from gamehall.launch.launcher import Built, Launcher

_USUAL_SHARE = 0.55  # Of the cells, so many are excluded in a round between searching bots.
_QUICK_MATCH = 0.3  # Seconds, mostly for starting two bots.

FACTS = GameFacts(
    name="arena",
    title="Kutyaszorító",
    # The ratings are fixed, so that a rating means the same all semester. Each level wins nearly
    # every round against the one below, and a lead of 800 stands for 99 rounds in 100.
    levels={
        "random": BuiltInLevel(elo=0.0),
        "greedy": BuiltInLevel(elo=800.0),
        "search": BuiltInLevel(elo=1600.0, nodes=20_000),
        "strong": BuiltInLevel(elo=2050.0, nodes=100_000),
    },
    has_draws=False,
    fault_columns=FAULT_COLUMNS,
    scenarios=SCENARIOS,
    records=SCHEMA,
    viewer=ReplayViewer(
        folder=Path(__file__).parents[1] / "spectate" / "static",
        scripts=(
            "arena/board.js",
            "arena/graph.js",
            "arena/panels.js",
            "arena/player.js",
            "arena/rounds.js",
            "arena/screen.js",
            "shared/dom.js",
            "shared/transport.js",
        ),
        styles=("board.css", "player.css"),
    ),
    checker_version=2,
    referee_version=1,
)


class Isola(msgspec.Struct, frozen=True):
    facts: ClassVar[GameFacts] = FACTS

    match: MatchSettings
    launch: BotLaunchSettings
    nodes: int | None = None

    def require_level(self, level: str) -> str | None:
        require_level(level)
        return fallback_notice(self.match.size) if level == "strong" else None

    def match_seconds(self) -> dict[str, float]:
        match = self.match
        instant = _QUICK_MATCH + match.rounds * 0.005
        if match.no_clock:
            return {"instant": instant}
        all_free_time = (match.size**2 - 2) * match.move_time
        longest_round = all_free_time + 2 * match.bank + match.ack_time
        longest_start = 2 * (self.launch.start_time + match.ack_time)
        return {
            "instant": instant,
            "usual": instant + match.rounds * _USUAL_SHARE * all_free_time,
            "longest": longest_start + match.rounds * longest_round,
        }

    async def check(
        self,
        program: Built,
        launcher: Launcher,
        slots: Slots,
        on_verdicts: OnVerdicts | None = None,
        *,
        strict: bool = False,
    ) -> CheckResult:
        checker = Checker(self.match, strict=strict, jobs=slots, on_verdicts=on_verdicts)
        verdicts = await checker.check_built(launcher, program)
        # A bot that reads lines is warned of that here, and need not lose every match as well.
        reads_lines = any(each.scenario == "no-newlines" and each.finding for each in verdicts)
        return CheckResult(verdicts, needs_newline=reads_lines)

    @contextlib.asynccontextmanager
    async def open_referee(
        self, launcher: Launcher, spectator: Observer | None = None
    ) -> AsyncIterator[IsolaReferee]:
        nodes = {level: nodes_of(self, level) for level in FACTS.levels}
        async with contextlib.aclosing(Searchers()) as searchers:
            yield IsolaReferee(self.match, nodes, launcher, searchers, spectator)

    def read_round(self, payload: str) -> RoundResult:
        return round_result(msgspec.json.decode(payload, type=RoundRecord))

    def replay_round(self, payload: str, own_players: Collection[int]) -> RoundRecord:
        return without_others_words(msgspec.json.decode(payload, type=RoundRecord), own_players)
