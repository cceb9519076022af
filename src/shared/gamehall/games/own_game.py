"""A game of one's own as `gamehall.contest` knows it."""

import contextlib
from collections.abc import AsyncIterator, Collection
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gamehall.check.scoresheet import OnVerdicts, Scoresheet
from gamehall.contest import records
from gamehall.contest.game import BuiltInLevel, CheckResult, GameFacts, ReplayViewer, nodes_of
from gamehall.contest.results import RoundResult
from gamehall.errors import GamehallError
from gamehall.games.checker import Checker
from gamehall.games.definition import Definition
from gamehall.games.refereeing import OwnReferee
from gamehall.games.rounds import FAULT_COLUMNS, RoundRecord, round_result, without_others_words
from gamehall.games.rules_process import Description, RulesPool, describe
from gamehall.games.scenarios import SCENARIOS
from gamehall.games.settings import PLAYOUTS, OwnMatchSettings, PipedLaunchSettings
from gamehall.launch.cores import Slots
from gamehall.launch.launcher import Built, Launcher
from gamehall.ranking.level_test import LEAD, LEAD_WITH_DICE
from gamehall.storage.files import Schema

_QUICK_MATCH = 0.3  # Seconds, mostly for starting two bots.

_FACTS = GameFacts(
    name="gamehall",
    title="",
    # The scale begins at `random`. The other ratings depend on the game, and are measured.
    levels={
        level: BuiltInLevel(elo=None if playouts else 0.0, nodes=playouts)
        for level, playouts in PLAYOUTS.items()
    },
    has_draws=True,
    fault_columns=FAULT_COLUMNS,
    scenarios=SCENARIOS,
    records=Schema("matches of a game of one's own", "O", (records.TABLES,)),
    viewer=ReplayViewer(
        folder=Path(__file__).with_name("static"),
        scripts=("shared/dom.js", "shared/transport.js"),
        styles=("replay.css",),
    ),
    checker_version=1,
    referee_version=1,
)


class OwnGame(msgspec.Struct, frozen=True):
    """It holds the text of her file, so a cluster's worker needs no copy of that."""

    definition: Definition
    description: Description
    match: OwnMatchSettings
    launch: PipedLaunchSettings
    nodes: int | None = None

    @property
    def facts(self) -> GameFacts:
        lead = LEAD_WITH_DICE if self.description.has_dice else LEAD
        return _FACTS._replace(title=self.description.title, level_lead=lead)

    def require_level(self, level: str) -> str | None:
        if level not in PLAYOUTS:
            raise GamehallError(f"There is no level {level!r}. Choose from {', '.join(PLAYOUTS)}.")
        return None

    def match_seconds(self) -> dict[str, float]:
        match = self.match
        instant = _QUICK_MATCH + match.rounds * self.description.usual_moves * 0.001
        if match.no_clock:
            return {"instant": instant}
        longest_round = match.max_moves * match.move_time + 2 * (
            match.bank + self.launch.start_time
        )
        return {
            "instant": instant,
            "usual": instant + match.rounds * self.description.usual_moves * match.move_time,
            "longest": match.rounds * longest_round,
        }

    def open_rules(self) -> contextlib.aclosing[RulesPool]:
        return contextlib.aclosing(RulesPool(self.definition, self.match.max_moves))

    async def check(
        self,
        program: Built,
        launcher: Launcher,
        slots: Slots,
        on_verdicts: OnVerdicts | None = None,
        *,
        strict: bool = False,
    ) -> CheckResult:
        async with self.open_rules() as pool, pool.borrow() as rules:
            checker = Checker(
                settings=self.match,
                opening_moves=self.description.opening_moves,
                rules=rules,
                launcher=launcher,
                program=program,
                sheet=Scoresheet(SCENARIOS, strict=strict, on_verdicts=on_verdicts),
            )
            return await checker.check(slots)

    @contextlib.asynccontextmanager
    async def open_referee(self, launcher: Launcher) -> AsyncIterator[OwnReferee]:
        playouts = {level: nodes_of(self, level) for level in PLAYOUTS}
        async with self.open_rules() as pool:
            yield OwnReferee(self.match, self.description.opening_moves, playouts, launcher, pool)

    def read_round(self, payload: str) -> RoundResult:
        return round_result(msgspec.json.decode(payload, type=RoundRecord))

    def replay_round(self, payload: str, own_players: Collection[int]) -> RoundRecord:
        return without_others_words(msgspec.json.decode(payload, type=RoundRecord), own_players)


def own_game(
    definition: Definition,
    match: OwnMatchSettings,
    launch: PipedLaunchSettings,
    nodes: int | None = None,
) -> OwnGame:
    """Raises `RulesFailure` if the game fails in its first few random rounds."""
    description = describe(definition, match.max_moves)
    return OwnGame(definition, description, replace(match, game=definition.key), launch, nodes)
