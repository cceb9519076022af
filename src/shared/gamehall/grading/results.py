"""Writing what a grading run gives: the grades, the feedback and the likely copies."""

import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import jinja2
from click import unstyle

from gamehall.check.verdicts import Status, details
from gamehall.grading import similarity
from gamehall.grading.assignment import Assignment
from gamehall.grading.gradebook import Gradebook
from gamehall.grading.grades import CORRECTION_COLUMNS, Grade
from gamehall.grading.rubric import Rubric
from gamehall.outputs import page_names, replacing, write_sheet, write_text
from gamehall.submissions.entrants import Entrant, parts_at
from gamehall.text import printable

CORRECTIONS = "corrections.csv"
_PAIRS_SHOWN = 50
templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters["points"] = lambda number: f"{number:g}"
templates.filters["findings"] = lambda verdicts: unstyle("\n".join(details(verdicts)))


def grade_row(grade: Grade) -> dict[str, object]:
    verdicts = (each for score in grade.assessment.scores.values() for each in score.verdicts)
    unseen = [
        each.scenario
        for each in verdicts
        if each.status is Status.NOT_OBSERVED and not each.hindered
    ]
    return {
        "name": grade.entrant.name,
        "id": grade.entrant.id,
        "late": "yes" if grade.late else "no",
        **grade.points,
        "penalty": grade.penalty,
        "correction": grade.correction,
        "total": grade.total,
        "not_observed": " ".join(dict.fromkeys(unseen)),
        "note": " ".join([grade.assessment.withheld, *grade.reasons]).strip(),
    }


def first_fix(grade: Grade, rubric: Rubric, assignment: Assignment) -> str:
    """A fault comes before weak play."""
    scores = {part: grade.assessment.scores[part] for part in grade.points}
    for verdict in (each for score in scores.values() for each in score.verdicts):
        if verdict.status is Status.FAILED and (found := verdict.finding):
            cause = f" Likely cause: {found.cause}." * bool(found.cause)
            return f"{verdict.title}: {found.happened.rstrip('.')}.{cause}"
    short = (part for part in scores if grade.points[part] < rubric.points[part])
    return next((f"{assignment.parts[part].title}: {scores[part].summary}" for part in short), "")


def write_results(
    out: Path,
    grades: Sequence[Grade],
    rubric: Rubric,
    assignment: Assignment,
    book: Gradebook | None,
    *,
    individuals: Sequence[Grade] = (),
    remarks: Iterable[str] = (),
) -> list[str]:
    """Returns all remarks. Where teams are graded, the gradebook takes `individuals`."""
    if not (out / CORRECTIONS).exists():
        write_sheet(out / CORRECTIONS, CORRECTION_COLUMNS, [])
    _write_grades(out, grades, rubric, assignment)
    remarks = [*remarks, *_doubts(grades)]
    if book is not None:
        write_text(out / "gradebook.csv", book.filled(individuals or grades, rubric.full_marks))
        remarks += [f"Gradebook: {remark}" for remark in book.remarks]
    elif (out / "gradebook.csv").exists():
        remarks.append(
            "gradebook.csv is from an earlier run. Give --gradebook to bring it up to date."
        )
    remarks = list(map(printable, remarks))
    write_text(out / "remarks.txt", "".join(f"{remark}\n" for remark in remarks))
    return remarks


def _doubts(grades: Sequence[Grade]) -> Iterator[str]:
    for each in grades:
        if each.total is None:
            yield f"{each.entrant.name} has no grade yet. {each.assessment.withheld}"
    for each in grades:
        for part, score in each.assessment.scores.items():
            unseen = [
                v for v in score.verdicts if v.status is Status.NOT_OBSERVED and not v.hindered
            ]
            if 2 * len(unseen) > len(score.verdicts):
                yield (
                    f"{each.entrant.name} has the points for most of '{part}' unseen "
                    f"({unseen[0].note})."
                )


def feedback_page(grade: Grade, rubric: Rubric, assignment: Assignment) -> bytes:
    page = templates.get_template("feedback.html").render(
        grade=grade,
        rubric=rubric,
        assignment=assignment,
        first_fix=first_fix(grade, rubric, assignment),
    )
    return page.encode(errors="replace")


def _write_grades(
    out: Path, grades: Sequence[Grade], rubric: Rubric, assignment: Assignment
) -> None:
    rows = list(map(grade_row, grades))
    write_sheet(out / "grades.csv", list(rows[0]), [list(row.values()) for row in rows])
    pages = page_names(each.entrant.name for each in grades)
    with (
        replacing(out / "feedback.zip") as path,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for grade in grades:
            name = (
                f"{grade.entrant.reply}feedback.html"
                if grade.entrant.reply
                else pages[grade.entrant.name]
            )
            page = feedback_page(grade, rubric, assignment)
            archive.writestr(name.encode(errors="replace").decode(), page)


def write_similarity(out: Path, entrants: Sequence[Entrant], handed_out: Iterable[Path]) -> int:
    """Returns the number of pairs."""
    ignored = {run for path in handed_out for run in similarity.runs_of(parts_at(path))}
    runs = [similarity.runs_of(entrant.parts) - ignored for entrant in entrants]
    pairs, common = similarity.alike(runs)
    rows = [(entrants[a].name, entrants[b].name, round(value, 2)) for value, a, b in pairs]
    write_sheet(out / "similarity.csv", ("first", "second", "similarity"), rows)
    shown = (
        (
            value,
            [
                (entrants[each].name, _marked(entrants[each], runs[a] & runs[b] - common))
                for each in (a, b)
            ],
        )
        for value, a, b in pairs[:_PAIRS_SHOWN]
    )
    with replacing(out / "similarity.html") as path:
        stream = templates.get_template("similarity.html").stream(
            pairs=shown, count=len(pairs), most=_PAIRS_SHOWN
        )
        stream.dump(str(path), "utf-8", "replace")
    return len(pairs)


def _marked(entrant: Entrant, shared: set[int]) -> Iterable[tuple[str, list[tuple[bool, str]]]]:
    """The files that have any of the `shared` runs, and for each line whether it is in one."""
    for path, lines, runs in similarity.listings_of(entrant.parts):
        if marks := {
            n for run, first, last in runs if run in shared for n in range(first, last + 1)
        }:
            yield path, [(number in marks, line) for number, line in enumerate(lines)]
