"""What a game asks students to write, and what its grader says of each submission."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec import Struct

from gamehall.check.verdicts import Status, Verdict, tally
from gamehall.grading.workspace import Workspace
from gamehall.launch.cores import Slots
from gamehall.submissions.entrants import Entrant


class GradePart(NamedTuple):
    """A part of a grade. Its key is its name in a rubric, and its column in `grades.csv`."""

    title: str
    points: float  # By default.
    needs_class: bool = False
    is_check: bool = False  # A checker's verdicts, which are quick and say whether it works.


class Score(Struct, frozen=True):
    share: float  # Of the part's points, from 0 to 1.
    summary: str
    verdicts: Sequence[Verdict] = ()
    details: Sequence[str] = ()  # Each is shown as it is, line breaks included.


class Assessment(Struct, frozen=True):
    scores: Mapping[str, Score]  # By part.
    withheld: str = ""  # Why no grade can be given, through no fault of the student's.
    remarks: Sequence[str] = ()  # Sentences for staff. The student does not see them.


class Grader(Protocol):
    """It knows an entrant by its name, and keeps its build until told to forget it."""

    @property
    def checks_at_once(self) -> int: ...

    async def build_output(self, entrant: Entrant) -> str: ...

    async def assess(self, entrants: Sequence[Entrant], parts: Collection[str]) -> list[Assessment]:
        """In the order of `entrants`. Whatever takes time goes through `Workspace.remember`."""

    async def forget(self, name: str) -> None: ...


class Exercise(Protocol):
    name: str  # Of its command.
    titles: Sequence[str]  # Words by which its column in a gradebook is known.
    keyword: str  # No source that speaks its protocol is without it.
    starters: Path
    parts: Mapping[str, GradePart]

    def programs(self, entrant: Entrant) -> Mapping[str, Entrant]:
        """What would be built and run of a submission, by role."""

    def open_grader(
        self, workspace: Workspace, slots: Slots | None = None
    ) -> AbstractAsyncContextManager[Grader]:
        """With `slots`, it shares the machine's cores with other work."""


def score_verdicts(verdicts: Sequence[Verdict], counted: Collection[str]) -> Score:
    """Each `counted` scenario weighs the same. One that chance left out costs nothing."""
    own = [each for each in verdicts if each.scenario in counted]
    lost = sum(each.status is Status.FAILED or each.hindered for each in own)
    return Score(1 - lost / len(own), f"{tally(verdicts)}.", verdicts)
