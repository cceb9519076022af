"""The EASYPOKER assignment: a server and a client, each graded by its checker's scenarios."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from gamehall import system
from gamehall.check.scoresheet import OnVerdicts
from gamehall.contest.game import CheckResult
from gamehall.course.materials import Materials, kits_in
from gamehall.course.plugin import Plugin
from gamehall.grading.exercise import Exercise, GradePart, settings_by_name
from gamehall.launch.cores import Slots
from gamehall.launch.launcher import Built, Launcher
from gamehall.submissions.entrants import Entrant
from poker.check.classes import checks_at_once
from poker.check.clients.run import check_built_client
from poker.check.programs import program_of
from poker.check.servers import check_built_server
from poker.check.settings import CheckSettings
from poker.settings import PokerLaunchSettings
from poker.wire.protocol import KEYWORD

_UNDER_HIGH_STAKES = (
    "**In this assignment, your server plays [the high-stakes rule](#the-high-stakes-rule) in "
    "every room**, also if `CREATE_ROOM` does not name it. "
    "Try your server with `poker check --rule high-stakes`."
)


class PokerExercise:
    """See `gamehall.grading.exercise.Exercise` for what each member means."""

    name = "poker"
    titles: Sequence[str] = ("EASYPOKER", "Poker")
    keyword = KEYWORD
    starters = Path(__file__).with_name("starters")
    parts: Mapping[str, GradePart] = {
        "server": GradePart("The server's scenarios", 70, checks="server"),
        "client": GradePart("The client's scenarios", 30, checks="client"),
    }
    game = None  # Its programs do not play each other.
    checker_version = 2
    uncounted: Collection[str] = ()

    def __init__(self, check_settings: CheckSettings, launch: PokerLaunchSettings) -> None:
        self._check_settings = check_settings
        self.launch = replace(launch, graded=True)
        self.settings: Mapping[str, Any] = settings_by_name(self.launch, check_settings)
        self.cores = system.usable_cores()

    def checks_at_once(self, *, sandboxed: bool) -> int:
        return checks_at_once(self._check_settings.jobs, sandboxed=sandboxed)

    def programs(self, entrant: Entrant) -> dict[str, Entrant]:
        return {role: program_of(entrant, role).entrant for role in ("server", "client")}

    async def check(
        self,
        role: str,
        submission: Entrant,
        program: Built,
        launcher: Launcher,
        slots: Slots,
        on_verdicts: OnVerdicts,
    ) -> CheckResult:
        settings = self._check_settings
        if role == "server":
            report = await check_built_server(
                launcher, program, settings, slots, on_verdicts=on_verdicts
            )
            return CheckResult(report.verdicts, withheld=report.withheld)
        patience = settings.answer_time
        return await check_built_client(launcher, submission, program, patience, slots, on_verdicts)


def _materials(exercise: Exercise) -> Materials:
    # The file is a link to docs/easypoker.md. A wheel has a copy in its place.
    text = Path(__file__).with_name("task.md").read_text("utf-8")
    if exercise.settings["rule"] == "high-stakes":
        text = f"{_UNDER_HIGH_STAKES}\n\n{text}"
    return Materials(text, kits_in(exercise.starters))


PLUGIN = Plugin(
    make_exercise=PokerExercise,
    settings=(CheckSettings, PokerLaunchSettings),
    usual=("rule", "bet_time", "port", "max_memory", "fetch", "api"),
    without=("host", "graded", "run_as"),
    materials=_materials,
)
