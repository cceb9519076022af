"""When two submissions are one and the same program, for the purpose of remembering results."""

from typing import NamedTuple

from gamehall.grading.workspace import key_of
from gamehall.launch.requirements import requirements_of
from gamehall.launch.settings import LaunchSettings
from gamehall.submissions.entrants import Entrant


class Identity(NamedTuple):
    key: str
    excuse: str  # Why it may fail to start through no fault of its author's.


def identify(entrant: Entrant, launch: LaunchSettings) -> Identity:
    lacking = [] if launch.fetch else requirements_of(entrant).dependencies
    own_command = () if entrant.recipe.language else entrant.recipe.run
    excuse = (
        f"It does not start, and asks for the libraries {', '.join(lacking)}, which are not here. "
        "Grade again with --fetch, or give it a total in corrections.csv."
    )
    return Identity(
        key_of(entrant.digest, entrant.problem, own_command, lacking), excuse * bool(lacking)
    )
