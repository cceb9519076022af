"""The assignment of any game with matches: one bot that keeps the protocol and plays well."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gamehall.check.scoresheet import OnVerdicts
from gamehall.contest.game import CheckResult, Game
from gamehall.contest.settings import GradingPlaySettings
from gamehall.grading.exercise import CLASS_PART, GradePart, settings_by_name
from gamehall.launch.cores import Slots, default_jobs
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.settings import LaunchSettings
from gamehall.submissions.entrants import Entrant

_ROLE = "bot"


@dataclass(frozen=True, kw_only=True)
class BotExercise:
    game: Game
    play: GradingPlaySettings
    titles: Sequence[str]
    keyword: str
    starters: Path
    points: Mapping[str, float]  # The default rubric: for `protocol`, each level, and `class`.

    def __post_init__(self) -> None:
        assert self.game.launch.graded, "Otherwise a submission could start our own levels."

    @property
    def name(self) -> str:
        return self.game.facts.name

    @property
    def parts(self) -> dict[str, GradePart]:
        parts = {"protocol": GradePart("Keeps the protocol", self.points["protocol"], checks=_ROLE)}
        for level in self.game.facts.levels:
            parts[level] = GradePart(f"Beats the level {level}", self.points[level])
        parts[CLASS_PART] = GradePart(
            "Strength within the class", self.points[CLASS_PART], needs_class=True
        )
        return parts

    @property
    def launch(self) -> LaunchSettings:
        return self.game.launch

    @property
    def settings(self) -> dict[str, Any]:
        return settings_by_name(self.game.match, self.game.launch, self.play)

    @property
    def checker_version(self) -> int:
        return self.game.facts.checker_version

    @property
    def uncounted(self) -> list[str]:
        scenarios = self.game.facts.scenarios
        return [name for name, scenario in scenarios.items() if scenario.only_warns]

    @property
    def cores(self) -> int:
        return self.play.jobs or default_jobs()

    def checks_at_once(self, *, sandboxed: bool) -> int:
        return self.cores + 1  # The extra one fills the pauses between another's trials.

    def programs(self, entrant: Entrant) -> dict[str, Entrant]:
        return {_ROLE: entrant}

    async def check(
        self,
        role: str,
        submission: Entrant,
        program: Built,
        launcher: Launcher,
        slots: Slots,
        on_verdicts: OnVerdicts,
    ) -> CheckResult:
        return await self.game.check(program, launcher, slots, on_verdicts)
