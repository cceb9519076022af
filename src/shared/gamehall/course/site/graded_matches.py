"""The matches that a version's points came from, each with its replay and its turn times.

Their numbers are those of the grading's records, and have nothing to do with the ladder's.
"""

from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import msgspec
import trio
from starlette.responses import Response

from gamehall.contest import replays
from gamehall.contest.game import Game
from gamehall.contest.results import RoundFault
from gamehall.course.publishing import published_grade
from gamehall.course.queries import grades, versions
from gamehall.course.refusal import Refusal
from gamehall.course.settings import Assignment
from gamehall.course.site.requests import SiteRequest
from gamehall.errors import GamehallError
from gamehall.grading.exercise import GradedMatch
from gamehall.storage.files import open_for_reading


class _Round(NamedTuple):
    """From the side of the graded bot."""

    number: int
    seconds: list[float]  # Of each of its turns.
    faults: list[RoundFault]


def _matches_by_part(
    db: Connection, assignment: Assignment, version: int, student: int | None
) -> dict[str, dict[int, GradedMatch]]:
    """A `student` sees those within the class only once they are part of her published grade."""
    if student is None:
        stored = grades.assessments_of(db, version)
    else:
        grade = published_grade(db, assignment, student)
        stored = []
        if grade is not None and grade.version == version and grade.assessment is not None:
            stored = [grade.assessment]
    assessments = [grades.assessment(db, each) for each in stored]
    so_far = versions.findings(db, version).assessment
    if so_far is not None:
        assessments.insert(0, so_far)
    by_part: dict[str, dict[int, GradedMatch]] = {}
    for assessment in assessments:
        for part, score in assessment.scores.items():
            for match in score.matches:
                by_part.setdefault(part, {})[match.id] = match
    return by_part


async def match_list(request: SiteRequest) -> Response:
    version, assignment = request.version()
    student = None if request.is_staff else request.person.id
    by_part = request.store.read(_matches_by_part, assignment, version.id, student)
    return request.page(
        "graded_matches.html", assignment=assignment, version=version, by_part=by_part
    )


async def match_page(request: SiteRequest) -> Response:
    version, assignment = request.version()
    student = None if request.is_staff else request.person.id
    by_part = request.store.read(_matches_by_part, assignment, version.id, student)
    number = request.http.path_params["match"]
    match = next((each[number] for each in by_part.values() if number in each), None)
    game = assignment.exercise.game
    if match is None or game is None:
        raise Refusal(404, "This version was graded by no such match.")
    names = (f"Version {version.number}", match.opponent or "A classmate")
    if match.player == 2:
        names = (names[1], names[0])
    # What a bot sent is for its authors and for staff.
    readable = [1, 2] if request.is_staff else [match.player]
    if match.by_twin and not request.is_staff:
        readable = []
    folder = request.course.results(assignment)
    try:
        replay = await trio.to_thread.run_sync(
            replays.read_replay, game, folder, match.id, names, readable
        )
        rounds = await trio.to_thread.run_sync(_rounds, game, folder, match)
    except GamehallError as error:
        reason = str(error) if request.is_staff else "Tell staff."
        raise Refusal(503, f"The record of this match cannot be read. {reason}") from None
    return request.page(
        "graded_match.html",
        assignment=assignment,
        version=version,
        match=match,
        replay=msgspec.to_builtins(replay),
        rounds=rounds,
        may_read_words=match.player in readable,
    )


def _rounds(game: Game, folder: Path, match: GradedMatch) -> list[_Round]:
    with open_for_reading(str(folder / game.facts.records_file), game.facts.records) as db:
        return [
            _Round(
                number=each.number,
                seconds=list(each.think_times[match.player - 1]),
                faults=[fault for fault in each.faults if fault.player == match.player],
            )
            for each in replays.read_rounds(game, db, match.id)
        ]
