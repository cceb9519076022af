"""Filling one column of Canvas's gradebook or of Moodle's grading worksheet.

Everything else is written back as it was read. Whoever cannot be matched exactly is listed.
"""

import csv
import functools
import io
import re
import unicodedata
from collections.abc import Sequence

from gamehall.grading.grades import Grade
from gamehall.submissions.entrants import Entrant
from gamehall.tables import read_sheet, tidy

_CANVAS_ASSIGNMENT = re.compile(r".* \(\d+\)")
_CANVAS_PEOPLE = (
    "student",
    "id",
    "sis user id",
    "sis login id",
    "integration id",
    "root account",
    "section",
    "lastname",
    "firstname",
)
_PARTICIPANT = re.compile(r"\D+ ?(\d+)")
_AMOUNT = re.compile(r"\d+([.,]\d+)?")


class Gradebook:
    def __init__(self, data: bytes, column: str | None, titles: Sequence[str]) -> None:
        """Raises ValueError. Unless `column` is given, one with a word of `titles` is preferred."""
        # Moodle's titles are in the site's language, but it has more of them than any title row.
        sheet = read_sheet(
            data,
            lambda cells: (
                sum(map(bool, cells)) > 2 and ("id" in cells or len(cells) > 5 or "grade" in cells)
            ),
            "of a Canvas or Moodle export",
            exact=True,
        )
        self._titles, self._delimiter = list(sheet.titles), sheet.delimiter
        width = len(self._titles)
        self._rows = [row + [""] * (width - len(row)) for _, row in sheet.rows if any(row)]
        self._has_mark = data.startswith(b"\xef\xbb\xbf")
        self._known = [tidy(title).casefold() for title in self._titles]
        self.remarks = list(sheet.remarks)
        self._is_canvas = "id" in self._known
        self._most = ""  # The highest grade there, as it is written.
        (self._read_canvas if self._is_canvas else self._read_moodle)(column, titles)

    def _read_canvas(self, column: str | None, titles: Sequence[str]) -> None:
        ids = (tidy(row[self._known.index("id")]) for row in self._rows)
        self._people = [(key, row) for key, row in zip(ids, self._rows, strict=True) if key]
        assignments = [
            i for i, title in enumerate(self._known) if _CANVAS_ASSIGNMENT.fullmatch(title)
        ]
        if column is not None:
            chosen = [
                i
                for i, title in enumerate(self._known)
                if column.casefold() in (title, title.rpartition(" (")[0])
            ]
            if len(chosen) != 1:
                there = ", ".join(self._titles[i] for i in assignments) or "none"
                raise ValueError(f"no one column is '{column}'. Its assignments are: {there}.")
        else:
            chosen = [
                i for i in assignments if any(word.casefold() in self._known[i] for word in titles)
            ]
            if len(assignments) == 1 and not any(row[assignments[0]] for _, row in self._people):
                chosen = assignments
        self._possible = next(
            (row for row in self._rows if "points possible" in (tidy(c).casefold() for c in row)),
            None,
        )
        self._is_new = len(chosen) != 1
        if self._is_new:
            people = [i for i, title in enumerate(self._known) if title in _CANVAS_PEOPLE]
            chosen = [max([*people, *assignments]) + 1]
            self._titles.insert(chosen[0], titles[0])
            for row in self._rows:
                row.insert(chosen[0], "")
            self.remarks.append(
                f"It gets a new column '{titles[0]}', from which Canvas makes an assignment. "
                "To fill one that is there, give --column."
            )
        self._column = chosen[0]
        self._most = tidy(self._possible[self._column]) if self._possible else ""

    def _read_moodle(self, column: str | None, _titles: Sequence[str]) -> None:
        found = [_PARTICIPANT.fullmatch(tidy(row[0])) for row in self._rows]
        if not found or not all(found):
            raise ValueError(
                "it is neither Canvas's gradebook, with a column 'ID', nor Moodle's grading "
                "worksheet, whose rows begin like 'Participant 123'."
            )
        self._people = [(each[1], row) for each, row in zip(found, self._rows, strict=True) if each]
        self._is_new, self._possible = False, None
        # In any language, the maximum follows the grade, and is the same in every row.
        cells = ({tidy(row[i]) for row in self._rows} for i in range(len(self._titles)))
        maxima = [
            i for i, each in enumerate(cells) if len(each) == 1 and _AMOUNT.fullmatch(min(each))
        ]
        if (title := (column or "grade").casefold()) in self._known:
            self._column = self._known.index(title)
        elif maxima and column is None:
            self._column = maxima[-1] - 1
        else:
            raise ValueError(
                f"there is no column '{column or 'Grade'}'. Give its title as --column."
            )
        self._most = tidy(self._rows[0][self._column + 1]) if self._column + 1 in maxima else ""

    def filled(self, grades: Sequence[Grade], full_marks: float) -> str:
        """The file's new text. This adds to `remarks`."""
        most = float(self._most.replace(",", ".")) if _AMOUNT.fullmatch(self._most) else 0
        if most and most != full_marks:
            self.remarks.append(
                f"The grades are scaled from {full_marks:g} to its {most:g} points."
            )
        if not most and not self._is_new:
            self.remarks.append(
                f"Its maximum could not be read, so the grades are out of {full_marks:g}."
            )
        if self._is_new and self._possible:
            self._possible[self._column] = f"{full_marks:g}"
        point = "," if "," in self._most or self._delimiter == ";" else "."
        claims: dict[int, list[Grade]] = {}
        for each in grades:
            if not (places := self._places_of(each.entrant)):
                self.remarks.append(f"{each.entrant.name} has handed in, but has no row.")
            for place in places:
                claims.setdefault(place, []).append(each)
        for place, (key, row) in enumerate(self._people):
            who, own = f"{tidy(row[not self._is_canvas])} ({key})", claims.get(place, [])
            if len(own) == 1 and own[0].total is not None:
                row[self._column] = (
                    f"{own[0].total * (most or full_marks) / full_marks:.2f}".replace(".", point)
                )
            else:
                why = (
                    "has no submission"
                    if not own
                    else "fits several submissions"
                    if own[1:]
                    else "has no grade yet"
                )
                self.remarks.append(f"{who} {why}, and is left as it was.")
        csv.writer(text := io.StringIO(), delimiter=self._delimiter).writerows(
            [self._titles, *self._rows]
        )
        return "\ufeff" * self._has_mark + text.getvalue()

    def _places_of(self, entrant: Entrant) -> list[int]:
        name = _letters(entrant.name.removesuffix(f" ({entrant.id})"))
        people = list(enumerate(self._people))
        by_id = [i for i, (key, _) in people if key == entrant.id]
        if self._is_canvas and entrant.id:
            return by_id
        own_name = 0 if self._is_canvas else 1
        if not entrant.id:  # From a plain folder or a roster, where a name is all there is.
            by_name = [i for i, (_, row) in people if _letters(row[own_name]) == name]
            return by_name if len(by_name) == 1 else []
        # A team's folder has the group's name and number, and that may be some student's number.
        if any(
            name
            in (
                _letters(self._people[i][1][1]),
                _letters(self._people[i][1][0].rstrip("0123456789")),
            )
            for i in by_id
        ):
            return by_id
        team = [i for i, (_, row) in people if name in map(_letters, row[1 : self._column])]
        return team or by_id


@functools.cache
def _letters(name: str) -> str:
    """Platforms take punctuation out of the names in files."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", name).casefold()))
