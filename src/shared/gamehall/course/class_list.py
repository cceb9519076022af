"""Reading a class list: our own columns, or those of a platform's export in any language.

A column is known by its title where we know that, and otherwise by what is in it.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gamehall.submissions.entrants import clean_name
from gamehall.tables import EMAIL, Sheet, read_sheet, read_sheet_with, records_of, tidy

_WHOLE_NAMES = ("name", "full name", "student")
_GIVEN_NAMES = ("first name", "firstname", "given name", "vorname", "keresztnév", "prenume")
_SURNAMES = ("last name", "lastname", "surname", "family name", "nachname", "vezetéknév", "nume")
_LONGEST_EMAIL = 254
_EMAILS = ("email", "e-mail", "email address", "e-mail address", "sis login id")
_NO_NAMES = ("team", "role", "group", "groups", "section", "status")
_ROLES = {"": "student", "student": "student", "left": "left"} | dict.fromkeys(
    ("staff", "teacher", "non-editing teacher", "instructor", "ta"), "staff"
)
_NAME = re.compile(r"[^\d@]*[^\W\d_][^\d@]*")  # Letters, but no digit and no address.
_CANVAS_TEST_STUDENT = ("Student, Test", "Test Student")

Row = dict[str, str]  # By title, in lower case.


def is_address(email: str) -> bool:
    """For one that was typed on a page, or sent by a platform."""
    return len(email) <= _LONGEST_EMAIL and bool(EMAIL.fullmatch(email)) and email.isprintable()


class Listed(NamedTuple):
    name: str
    email: str
    platform_id: str  # Canvas's. Moodle numbers its students anew in each assignment.
    team: str | None  # `None` where the list has no such column, and so changes nothing.
    role: str | None


class _Columns(NamedTuple):
    names: list[str]  # The parts of a name, in order.
    emails: list[str]  # The first of these that holds an address counts.
    is_canvas: bool


def parse_class_list(
    data: bytes, name_columns: Sequence[str] = (), email_column: str | None = None
) -> tuple[list[Listed], list[str]]:
    """The people, and remarks. Raises ValueError."""
    sheet = _sheet_of(data)
    written = {tidy(title).casefold(): tidy(title) for title in sheet.titles}
    rows = {line: dict.fromkeys(written, "") | row for line, row in records_of(sheet)}
    if not rows:
        raise ValueError("it has nobody below its column titles.")
    table = _Table(written, list(rows.values()), list(sheet.remarks))
    emails = table.named([email_column]) if email_column else table.email_columns()
    names = table.named(name_columns) or table.name_columns(emails[0])
    columns = _Columns(names, emails, "id" in written and "sis login id" in written)

    people, lines, remarks = list[Listed](), dict[str, int](), table.remarks
    for line, row in rows.items():
        person = _listed(line, row, columns)
        if columns.is_canvas and _describes_assignments(person):
            continue
        if columns.is_canvas and person.name in _CANVAS_TEST_STUDENT:
            remarks.append(f"Line {line} is left out: it is Canvas's test student.")
            continue
        if person.platform_id and not person.platform_id.isdecimal():
            raise ValueError(f"line {line}: '{person.platform_id}' is not one of Canvas's ids.")
        if not person.name:
            raise ValueError(f"line {line} has no name.")
        if not person.platform_id and not person.email:
            raise ValueError(f"line {line}: {person.name} has no email address like ann@uni.edu.")
        for key in filter(None, (person.email.casefold(), person.platform_id)):
            if lines.setdefault(key, line) != line:
                raise ValueError(f"lines {lines[key]} and {line} both have {key}.")
        people.append(person)
    if not people:
        raise ValueError("it has nobody below its column titles.")
    unreachable = sum(not person.email for person in people)
    if unreachable:
        remarks.append(f"It has no email address for {unreachable} of them.")
    if "team" not in written and ("group" in written or "groups" in written):
        remarks.append("Its groups are not teams. To make them so, rename that column to 'team'.")
    return people, remarks


def _sheet_of(data: bytes) -> Sheet:
    def is_heading(titles: list[str]) -> bool:
        has_name = any(title in _WHOLE_NAMES + _GIVEN_NAMES for title in titles)
        return has_name and any(title in _EMAILS for title in titles)

    try:
        return read_sheet(data, is_heading, "'name' and 'email'")
    except ValueError:
        sheet = read_sheet_with(data, EMAIL)
        if sheet is None:
            raise
        return sheet


class _Table(NamedTuple):
    """Finds the columns of names and addresses. What stays in doubt raises ValueError."""

    titles: dict[str, str]  # As they are written, by their lower case.
    rows: list[Row]
    remarks: list[str]

    def named(self, given: Sequence[str]) -> list[str]:
        for title in given:
            if tidy(title).casefold() not in self.titles:
                raise ValueError(f"it has no column '{title}', only {self._quoted(self.titles)}.")
        return [tidy(title).casefold() for title in given]

    def email_columns(self) -> list[str]:
        known = [title for title in _EMAILS if title in self.titles]
        if known:
            return known
        found = [title for title in self.titles if self._mostly(title, EMAIL.fullmatch)]
        if len({tuple(row[title] for row in self.rows) for title in found}) != 1:
            raise ValueError(
                f"it is not clear which of {self._quoted(found or self.titles)} has the email "
                "addresses. Give its title as --email-column."
            )
        return found

    def name_columns(self, email: str) -> list[str]:
        whole, given, surname = (
            [title for title in known if title in self.titles][:1]
            for known in (_WHOLE_NAMES, _GIVEN_NAMES, _SURNAMES)
        )
        if given and surname:
            # Beside both parts, "name" or "student" can only be the whole.
            return whole or given + surname
        if whole and (given or surname):
            return given + whole + surname

        titles = list(self.titles)
        wordy = [
            title
            for title in titles
            if title not in _NO_NAMES and self._mostly(title, _NAME.fullmatch)
        ]
        # The platforms put names before addresses, and groups and states behind them.
        wordy = [title for title in wordy if titles.index(title) < titles.index(email)] or wordy
        if whole:
            others = [title for title in wordy if title not in whole]
            if others and self._mostly(whole[0], _is_one_word):
                self._say_which(whole, f"If {self._quoted(others)} has the rest of them, give")
            return whole
        is_in_two_parts = len(wordy) == 2 and self._mostly(wordy[0], _is_one_word)
        if len(wordy) != 1 and not is_in_two_parts:
            raise ValueError(
                f"it is not clear which of {self._quoted(wordy or titles)} make the name. "
                "Give each title as --name-column."
            )
        self._say_which(wordy, "To choose others, give")
        return wordy

    def _say_which(self, names: list[str], advice: str) -> None:
        self.remarks.append(
            f"The names are from {self._quoted(names)}. {advice} each title as --name-column."
        )

    def _mostly(self, title: str, fits: Callable[[str], object]) -> bool:
        cells = [row[title] for row in self.rows if row[title]]
        return 2 * sum(bool(fits(cell)) for cell in cells) > len(cells)

    def _quoted(self, titles: Sequence[str] | dict[str, str]) -> str:
        return ", ".join(f"'{self.titles[title]}'" for title in titles)


def _is_one_word(cell: str) -> bool:
    return len(cell.split()) == 1


def _describes_assignments(person: Listed) -> bool:
    """Below its titles, Canvas has a row for the points and may have one for hidden grades."""
    return not person.platform_id and not person.email and person.name in ("", "Points Possible")


def _listed(line: int, row: Row, columns: _Columns) -> Listed:
    parts = [row[title] for title in columns.names]
    # A column "Name" may have the surname too, or only the given name.
    if "name" in columns.names:
        words = set(row["name"].replace(",", " ").split())
        if len(words) > 1 and set(" ".join(parts).replace(",", " ").split()) == words:
            parts = [row["name"]]
    emails = [row[title] for title in columns.emails]
    role = row.get("role")
    if role is not None and role.casefold() not in _ROLES:
        raise ValueError(f"line {line}: the role is student, staff or left, and not '{role}'.")
    return Listed(
        clean_name(" ".join(parts)),
        next((each for each in emails if EMAIL.fullmatch(each) and each.isprintable()), ""),
        row["id"] if columns.is_canvas else "",
        clean_name(row["team"]) if "team" in row else None,
        None if role is None else _ROLES[role.casefold()],
    )
