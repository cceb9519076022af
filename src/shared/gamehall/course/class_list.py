"""Reading a class list: our own columns, or those of Canvas's and Moodle's exports."""

import re
from typing import NamedTuple

from gamehall.submissions.entrants import clean_name
from gamehall.tables import read_sheet, records_of, tidy

_NAMES = ("name", "full name", "student", "first name", "firstname")
_SURNAMES = ("last name", "lastname", "surname")
_EMAILS = ("email", "e-mail", "email address", "e-mail address")
_EMAIL = re.compile(r"[^\s@,;<>]+@[^\s@,;<>]+")
_ROLES = {"": "student", "student": "student", "left": "left"} | dict.fromkeys(
    ("staff", "teacher", "non-editing teacher", "instructor", "ta"), "staff"
)


class Listed(NamedTuple):
    name: str
    email: str
    platform_id: str  # Canvas's. Moodle numbers its students anew in each assignment.
    team: str | None  # `None` where the list has no such column, and so changes nothing.
    role: str | None


def parse_class_list(data: bytes) -> tuple[list[Listed], list[str]]:
    """The people, and remarks. Raises ValueError."""
    sheet = read_sheet(
        data,
        lambda titles: bool({*titles} & {*_NAMES} and {*titles} & {*_EMAILS, "sis login id"}),
        "'name' and 'email'",
    )
    titles = [tidy(title).casefold() for title in sheet.titles]
    people, lines, remarks = list[Listed](), dict[str, int](), list(sheet.remarks)
    is_canvas = "id" in titles and "sis login id" in titles
    for line, row in records_of(sheet):
        person = _listed(line, dict.fromkeys(titles, "") | row, is_canvas=is_canvas)
        if is_canvas and (not person.platform_id or person.name == "Student, Test"):
            continue  # Such as the row "Points Possible".
        if not person.name:
            raise ValueError(f"line {line} has no name.")
        if not is_canvas and not person.email:
            raise ValueError(f"line {line}: {person.name} has no email address like ann@uni.edu.")
        key = person.email.casefold() or person.platform_id
        if lines.setdefault(key, line) != line:
            raise ValueError(f"lines {lines[key]} and {line} both have {key}.")
        people.append(person)
    if not people:
        raise ValueError("it has nobody below its column titles.")
    if unreachable := sum(not person.email for person in people):
        remarks.append(f"It has no email address for {unreachable} of them.")
    if "team" not in titles and {"group", "groups"} & {*titles}:
        remarks.append("Its groups are not teams. To make them so, rename that column to 'team'.")
    return people, remarks


def _listed(line: int, row: dict[str, str], *, is_canvas: bool) -> Listed:
    def first(titles: tuple[str, ...]) -> str:
        return next((row[title] for title in titles if row.get(title)), "")

    name = first(_NAMES[:3]) or f"{first(_NAMES[3:])} {first(_SURNAMES)}"
    email = first((*_EMAILS, "sis login id"))
    if (role := row.get("role")) is not None and role.casefold() not in _ROLES:
        raise ValueError(f"line {line}: the role is student, staff or left, and not '{role}'.")
    return Listed(
        clean_name(name),
        email if _EMAIL.fullmatch(email) and email.isprintable() else "",
        row["id"] if is_canvas else "",
        clean_name(row["team"]) if "team" in row else None,
        None if role is None else _ROLES[role.casefold()],
    )
