"""Bringing the store into line with `course.toml`, at the start and after each change of it."""

from sqlite3 import Connection

from gamehall.course import counting, enrolment, marking, rules
from gamehall.course.queries import teams, versions
from gamehall.course.settings import Course
from gamehall.errors import GamehallError
from gamehall.text import counted


def prepare(db: Connection, course: Course, now: float) -> list[str]:
    """Returns warnings, for the log and for the staff's pages."""
    enrolment.add_assignments(db, course)
    warnings = [
        f"The assignment '{name}' has {counted(uploads, 'upload')}, but is not in course.toml, so "
        f"no page shows them. They are kept. If you renamed it, call it [assignments.{name}] "
        "again, and change its title instead."
        for name, uploads in versions.counts_by_assignment(db).items()
        if name not in course.assignments
    ]
    # Slip days tie the assignments together, so each is looked at before any of them changes.
    counted_before = {name: versions.active(db, each) for name, each in course.assignments.items()}
    for assignment in sorted(course.assignments.values(), key=lambda each: len(each.before)):
        before = counted_before[assignment.name]
        rules.follow_settings(db, course, assignment, now)
        counting.follow_settings(db, assignment)
        after = versions.active(db, assignment)
        changed = [
            f"{team.name} (version {after[team.id].number} in place of {before[team.id].number})"
            for team in teams.of_students(db, assignment.name)
            if team.id in before and team.id in after and before[team.id].id != after[team.id].id
        ]
        if changed:
            warnings.append(
                f"In '{assignment.name}', another version counts under these settings for "
                f"{', '.join(changed)}. No published grade has changed."
            )
        try:
            marking.import_from_results(db, course, assignment, now)
        except GamehallError as error:
            warnings.append(str(error))
    return warnings
