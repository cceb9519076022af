"""Filling one column of Canvas's gradebook or of Moodle's grading worksheet.

Everything else is written back as it was read. Whoever cannot be matched exactly is listed.
"""

import codecs
import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from gamehall.grading.gradebook_formats import Person, amount, decimal_point, read_export
from gamehall.grading.grades import Grade
from gamehall.submissions.downloads import ANONYMOUS
from gamehall.submissions.entrants import Entrant
from gamehall.tables import tidy

# What Canvas writes in place of a grade.
_NOT_TO_BE_FILLED = {
    "EX": "is excused",
    "N/A": "is not given this assignment, or it is still anonymous",
}


class Gradebook:
    def __init__(self, data: bytes, column: str | None, titles: Sequence[str]) -> None:
        """Raises ValueError. Unless `column` is given, one with a word of `titles` is preferred."""
        self._export = read_export(data, column, titles)
        self._has_byte_order_mark = data.startswith(codecs.BOM_UTF8)
        self.remarks = self._export.remarks
        self._by_id = self._index(lambda person: [person.id])
        self._by_email = self._index(lambda person: person.emails)
        self._by_name = self._index(lambda person: _spellings(person.name))
        self._by_other_name = self._index(lambda person: map(_letters, person.other_names))

    def filled(self, grades: Sequence[Grade], full_marks: float) -> str:
        """The file's new text. This adds to `remarks`."""
        export = self._export
        maximum = self._maximum(full_marks)
        claims = self._match(grades)
        count = 0
        for place, person in enumerate(export.people):
            own = claims.get(place, [])
            who = f"{person.name} ({person.id})"
            obstacle = self._obstacle(person, own)
            if obstacle:
                self.remarks.append(f"{who} {obstacle}, and is left as it was.")
                continue
            points = round((own[0].total or 0) * maximum / full_marks, 2)
            person.cells[export.column] = f"{points:.2f}".replace(".", decimal_point(export))
            count += 1
            if points > maximum and not export.is_canvas:
                self.remarks.append(f"{who} has more than {maximum:g}, so Moodle skips that row.")
        title = tidy(export.titles[export.column])
        self.remarks.insert(
            0, f"The column '{title}' is filled in for {count:,} of {len(export.people):,}."
        )
        text = io.StringIO()
        if self._has_byte_order_mark:
            text.write("\ufeff")
        csv.writer(text, delimiter=export.delimiter).writerows([export.titles, *export.rows])
        return text.getvalue()

    def _maximum(self, full_marks: float) -> float:
        export = self._export
        if export.is_new_column:
            if export.maximum_row is not None:
                written = f"{full_marks:g}".replace(".", decimal_point(export))
                export.maximum_row[export.column] = written
            return full_marks
        maximum = amount(export.maximum)
        if not maximum:
            self.remarks.append(
                f"Its maximum could not be read, so the grades are out of {full_marks:g}."
            )
            return full_marks
        if maximum != full_marks:
            self.remarks.append(
                f"The grades are scaled from {full_marks:g} to its {maximum:g} points."
            )
        return maximum

    def _obstacle(self, person: Person, own: Sequence[Grade]) -> str:
        present = tidy(person.cells[self._export.column]).upper()
        if present in _NOT_TO_BE_FILLED:
            return _NOT_TO_BE_FILLED[present]
        if not own:
            return "has no submission"
        if len(own) > 1:
            return "fits several submissions"
        return "has no grade yet" if own[0].total is None else ""

    def _index(self, keys_of: Callable[[Person], Iterable[str]]) -> dict[str, set[int]]:
        places = defaultdict(set)
        for place, person in enumerate(self._export.people):
            for key in filter(None, keys_of(person)):
                places[key].add(place)
        return dict(places)

    def _match(self, grades: Sequence[Grade]) -> dict[int, list[Grade]]:
        """The grades that fit each row. A weaker sign never takes a row from a stronger one."""
        claims: dict[int, list[Grade]] = {}
        unmatched = list(grades)
        for places_of in (self._places_by_id, self._places_by_email, self._places_by_name):
            taken = set(claims)
            waiting, unmatched = unmatched, []
            for each in waiting:
                places = places_of(each.entrant) - taken
                for place in places:
                    claims.setdefault(place, []).append(each)
                if not places:
                    unmatched.append(each)
        self._explain([each.entrant for each in unmatched], nobody_fits=not claims)
        return claims

    def _places_by_id(self, entrant: Entrant) -> set[int]:
        places = self._by_id.get(entrant.id, set())
        if self._export.is_canvas or not entrant.id:
            return places
        # A team's folder has the group's name and number, and that may be some student's number.
        namesakes = self._namesakes(entrant)
        group = self._by_other_name.get(_letters(_own_name(entrant)), set())
        is_anonymous = len(group) == len(self._export.people) and self._is_participant(entrant)
        if places & namesakes or is_anonymous:
            return places
        if group:
            return group
        if places and self._places_by_email(entrant) | namesakes:
            return set()  # The number is from elsewhere, since her own row is another.
        for place in places:
            other = self._export.people[place].name
            self.remarks.append(f"{entrant.name} has the number of {other}, and gets that row.")
        return places

    def _is_participant(self, entrant: Entrant) -> bool:
        """Whether it is named with the word that Moodle uses in place of a hidden name."""
        word = self._export.people[0].other_names[0]
        return _letters(_own_name(entrant)) == _letters(word)

    def _places_by_email(self, entrant: Entrant) -> set[int]:
        # A plain folder may be named with an address.
        places = self._by_email.get((entrant.email or entrant.name).casefold(), set())
        return places if len(places) == 1 else set()

    def _places_by_name(self, entrant: Entrant) -> set[int]:
        if entrant.id and self._export.is_canvas:  # A row with another id is another person's.
            return set()
        places = self._namesakes(entrant)
        return places if len(places) == 1 else set()

    def _namesakes(self, entrant: Entrant) -> set[int]:
        places = set()
        for spelling in _spellings(_own_name(entrant)):
            places |= self._by_name.get(spelling, set())
        return places

    def _explain(self, unmatched: Sequence[Entrant], *, nobody_fits: bool) -> None:
        named = [each for each in unmatched if not each.id.startswith(ANONYMOUS)]
        if len(named) < len(unmatched):
            self.remarks.append(
                "The submissions were downloaded while grading was anonymous, so nothing says "
                "whose they are. Turn anonymous grading off in Canvas, and download both again."
            )
        if named and nobody_fits and not self._export.is_canvas and not self._by_email:
            self.remarks.append(
                "Nobody fits, and the worksheet has no email addresses. If its submissions are "
                "anonymous, reveal the identities in Moodle, and download it again."
            )
        for entrant in named:
            if len(self._namesakes(entrant)) > 1:
                self.remarks.append(f"{entrant.name} has handed in, but several have that name.")
            else:
                self.remarks.append(f"{entrant.name} has handed in, but has no row.")


def _own_name(entrant: Entrant) -> str:
    """Without the id that tells it from a namesake."""
    return entrant.name.removesuffix(f" ({entrant.id})")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold())


def _letters(name: str) -> str:
    """Platforms take spaces and punctuation out of the names in files."""
    return "".join(_words(name))


def _spellings(name: str) -> list[str]:
    """Two names are taken for the same if they have one of these in common."""
    return [_letters(name), " ".join(sorted(_words(name)))]
