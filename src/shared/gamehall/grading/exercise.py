"""What a game asks students to write, and what is said of each submission."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import msgspec
from msgspec import Struct

from gamehall.check.scoresheet import OnVerdicts
from gamehall.check.verdicts import Verdict
from gamehall.contest.game import CheckResult, Game
from gamehall.contest.ladder import Placing
from gamehall.launch.cores import Slots
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.settings import LaunchSettings
from gamehall.submissions.entrants import Entrant

CLASS_PART = "class"  # In a game with matches. Each of its levels is a part too, under its name.


class GradePart(NamedTuple):
    """A part of a grade. Its key is its name in a rubric, and its column in `grades.csv`."""

    title: str
    points: float  # By default.
    needs_class: bool = False
    checks: str | None = None  # The role of the program whose verdicts give these points.

    @property
    def is_check(self) -> bool:
        """A check is quick, and says whether the program works."""
        return self.checks is not None


class GradedMatch(Struct, frozen=True, kw_only=True):
    """A match that a score rests on, from the side of the graded bot."""

    id: int  # In the records of the grading's folder.
    player: int
    opponent: str  # The name of a level. It is empty for a classmate.
    won: int  # Rounds.
    lost: int
    drawn: int
    lost_by_fault: int
    by_twin: bool = False  # A classmate's twin played it, so its words are not this student's.


class Score(Struct, frozen=True):
    share: float  # Of the part's points, from 0 to 1.
    summary: str
    verdicts: Sequence[Verdict] = ()
    details: Sequence[str] = ()  # Each is shown as it is, line breaks included.
    matches: Sequence[GradedMatch] = ()


class Assessment(Struct, frozen=True):
    scores: Mapping[str, Score]  # By part.
    withheld: str = ""  # Why the grade has to wait for staff.
    remarks: Sequence[str] = ()  # Sentences for staff. The student does not see them.
    placing: Placing | None = None  # If it has met the levels.


class Exercise(Protocol):
    """A game's assignment with its settings. For a game with matches, use `BotExercise`."""

    @property
    def name(self) -> str:
        """The name of its command."""

    @property
    def titles(self) -> Sequence[str]:
        """Words by which its column in a gradebook is known."""

    @property
    def keyword(self) -> str:
        """No source that speaks its protocol is without this word."""

    @property
    def starters(self) -> Path:
        """The folder of its kits."""

    @property
    def parts(self) -> Mapping[str, GradePart]: ...

    @property
    def game(self) -> Game | None:
        """`None` if its programs are only checked, and play no matches."""

    @property
    def launch(self) -> LaunchSettings: ...

    @property
    def settings(self) -> Mapping[str, Any]:
        """Every setting by its name. `contest.evidence` says which of them evidence depends on."""

    @property
    def checker_version(self) -> int:
        """Raise it when a change of the checker can alter a verdict."""

    @property
    def uncounted(self) -> Collection[str]:
        """The scenarios that only warn, and so carry no points."""

    @property
    def cores(self) -> int:
        """How many builds, trials and matches may run at once."""

    def checks_at_once(self, *, sandboxed: bool) -> int:
        """This may be more than `cores`, since a check spends much of its time waiting."""

    def programs(self, entrant: Entrant) -> Mapping[str, Entrant]:
        """What would be built and run of a submission, by role. This may read its files."""

    async def check(
        self,
        role: str,
        submission: Entrant,
        program: Built,
        launcher: Launcher,
        slots: Slots,
        on_verdicts: OnVerdicts,
    ) -> CheckResult:
        """`program` is the build of the submission's program in that role."""


def settings_by_name(*groups: object) -> dict[str, Any]:
    """The fields of these settings classes, as JSON data."""
    settings: dict[str, Any] = {}
    for group in groups:
        settings |= msgspec.to_builtins(group)
    return settings
