"""An assignment's rules as students read them, and what a change of them bears on."""

import json
from collections.abc import Mapping
from sqlite3 import Connection
from typing import NamedTuple

from gamehall.contest.evidence import conditions_key
from gamehall.contest.programs import key_of
from gamehall.course.queries import announcements, assignments, versions
from gamehall.course.queries.decisions import Signature
from gamehall.course.settings import Assignment, Course, meanings_of

# These describe the server, and ask nothing of a student's program.
_OF_THE_SERVER = ("jobs", "sandbox", "mount")


class Setting(NamedTuple):
    name: str
    value: str
    meaning: str
    is_usual: bool  # Whether most students need to know it.


def settings_in_force(assignment: Assignment) -> list[Setting]:
    plugin = assignment.plugin
    meanings = {name: text for kind in plugin.settings for name, text in meanings_of(kind).items()}
    return [
        Setting(name, _written(value), meanings.get(name, ""), name in plugin.usual)
        for name, value in assignment.exercise.settings.items()
        if name not in (*_OF_THE_SERVER, *plugin.without)
    ]


def _written(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, str):
        return value
    return "not set" if value is None else json.dumps(value)


def conditions_of(assignment: Assignment) -> str:
    """A digest of all in course.toml on which a verdict can depend."""
    exercise = assignment.exercise
    key = conditions_key(exercise.settings, sandboxed=True, version=exercise.checker_version)
    return key_of(exercise.name, key, exercise.launch.fetch)


def _rules_of(course: Course, assignment: Assignment) -> dict[str, str]:
    """Each under the words that begin a sentence about it."""
    rubric = assignment.rubric
    penalty = f"{rubric.late_penalty:g}%"
    rules = {
        "The game": assignment.exercise.titles[0],
        "The deadline": course.moment(assignment.deadline),
        "The number of days for late uploads": f"{assignment.late_days:g}",
        "The late penalty": f"{penalty} a day" if assignment.penalty_is_daily else penalty,
        "The number of slip days in the course": str(assignment.slip_days),
    }
    if version := assignment.exercise.settings.get("game"):  # Only a game of one's own has it.
        rules["The version of the game's rules"] = version
    for part, worth in {**rubric.points, **rubric.by_hand}.items():
        rules[f"The worth of `{part}`"] = f"{worth:g}"
    for each in settings_in_force(assignment):
        rules[f"The setting `{each.name}`"] = each.value
    return rules


def _changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    changes = []
    for rule in {**old, **new}:
        # A part that the rubric lacks is worth nothing. A setting may be new in this Gamehall.
        absent = "0" if rule.startswith("The worth") else None
        before, after = old.get(rule, absent), new.get(rule, absent)
        if before is not None and after is not None and before != after:
            changes.append(f"{rule} was {before}, and is now {after}.")
    return changes


def follow_settings(db: Connection, course: Course, assignment: Assignment, now: float) -> None:
    """Note the rules that hold from now on, and tell the students how they have changed."""
    old, new = assignments.rules_in_force(db, assignment.name), _rules_of(course, assignment)
    conditions = conditions_of(assignment)
    assignments.set_rules_in_force(db, assignment.name, new, conditions)
    versions.adopt_conditions(db, assignment.name, conditions)
    changes = _changes(old, new) if old else []
    if changes and assignment.is_open(now):
        text = "\n".join(["The rules have changed.", *(f"- {change}" for change in changes)])
        announcements.add(db, assignment.name, None, now, text)


def start_new_checks(db: Connection, assignment: Assignment, signature: Signature) -> None:
    """Of every version whose verdict was given under other settings."""
    if not versions.count_outdated(db, assignment.name):
        return
    versions.check_outdated_again(db, assignment.name)
    if assignment.is_open(signature.time):
        text = (
            "Earlier uploads are checked again under the new rules. Look at your versions "
            "afterwards, since their points may change and another one may count."
        )
        announcements.add(db, assignment.name, signature.decider, signature.time, text)
