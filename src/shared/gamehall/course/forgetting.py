"""Removing a person for good, from `course.db` and from the results of the gradings.

Her row changes last, so after an interruption the same command finds her and does the rest.
"""

import contextlib
import shutil
import time
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import trio

from gamehall.contest import evidence
from gamehall.contest.programs import Program
from gamehall.course import counting, enrolment, marking, result_files, store, unpacking
from gamehall.course.links import hashed, new_secret
from gamehall.course.queries import erasing, people, versions
from gamehall.course.queries.people import Person
from gamehall.course.settings import RESULTS, Course
from gamehall.course.store import CourseStore
from gamehall.course.stored_files import upload_as_file
from gamehall.errors import GamehallError, os_reason
from gamehall.launch.requirements import requirements_of
from gamehall.storage.failures import explained
from gamehall.storage.files import connect_for_writing
from gamehall.submissions.entrants import Entrant, entrant_at

# These have names, addresses or sources in them. Only the platform's export cannot be made anew.
_FILES_WITH_PEOPLE = (*result_files.WRITTEN, "corrections.csv", "export.csv")


class Traces(NamedTuple):
    person: Person
    own: list[int]  # The versions that are hers alone.
    shared: int  # How many others she has together with somebody else.


def traces_of(db: Connection, written: str) -> Traces | None:
    """`written` is her address, or else her id on the platform, or else her number."""
    everybody = [each for each in people.everybody(db) if not erasing.is_forgotten(db, each.id)]
    known = {str(each.id): each for each in everybody}
    known |= {each.platform_id.casefold(): each for each in everybody if each.platform_id}
    known |= {each.email.casefold(): each for each in everybody if each.email}
    person = known.get(written.strip().casefold())
    if person is None:
        return None
    found = erasing.versions_of(db, person.id)
    own = [version for version, is_shared in found.items() if not is_shared]
    return Traces(person, own, len(found) - len(own))


def forget(opened: CourseStore, course: Course, traces: Traces) -> None:
    opened.transact(_take_in_corrections, course)
    try:
        for results in sorted((course.folder / RESULTS).glob("*/")):
            _clean_results(opened, results, traces)
    except OSError as error:
        raise GamehallError(
            f"Cannot clean {error.filename}: {os_reason(error)}. Mend that, and run this again."
        ) from None
    opened.transact(_erase, course, traces)
    _scrub(course.folder / store.FILE)


def _take_in_corrections(db: Connection, course: Course) -> None:
    """That file is about to go, and may have rows for her classmates that are new."""
    enrolment.add_assignments(db, course)
    for assignment in course.assignments.values():
        marking.import_from_results(db, course, assignment, time.time())


def _erase(db: Connection, course: Course, traces: Traces) -> None:
    erasing.erase_person(db, traces.person.id, hashed(new_secret()))
    for version in traces.own:
        erasing.erase_version(db, version)
    for assignment in course.assignments.values():
        counting.settle_person(db, assignment, traces.person.id)


def _clean_results(opened: CourseStore, results: Path, traces: Traces) -> None:
    for name in _FILES_WITH_PEOPLE:
        (results / name).unlink(missing_ok=True)
        (results / f".{name}.part").unlink(missing_ok=True)
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(results / unpacking.FOLDER)  # A worker that was killed has left it.
    keys = []
    for version in traces.own:
        if opened.read(versions.assignment_of, version) == results.name:
            with upload_as_file(*opened.read(versions.file_of, version)) as file:
                keys += _evidence_keys(entrant_at(file))
    person = traces.person
    longer_name = f"{person.name} ({person.platform_id or person.email})"  # Beside a namesake.
    names = [person.name, longer_name, *opened.read(erasing.own_team_names, person.id)]
    for path in sorted(results.glob("*.db")):
        if path.name == evidence.FILE:
            trio.run(_forget_evidence, results, keys)
        else:
            with explained(str(path)), connect_for_writing(str(path)) as records:
                erasing.rename_in_records(records, names)
        _scrub(path)


def _evidence_keys(entrant: Entrant) -> list[str]:
    """With and without fetched libraries, since the settings may have changed."""
    programs = [Program(entrant), Program(entrant, tuple(requirements_of(entrant).dependencies))]
    return [each.key for program in programs for each in (program, program.with_newline())]


async def _forget_evidence(results: Path, keys: list[str]) -> None:
    async with evidence.open_evidence(results, ()) as found:
        await found.forget(keys)


def _scrub(path: Path) -> None:
    with explained(str(path)), connect_for_writing(str(path)) as db:
        erasing.scrub(db)
