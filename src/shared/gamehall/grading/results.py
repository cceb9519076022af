"""Writing what a grading run gives: the grades, the feedback and remarks for staff."""

import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import jinja2
from click import unstyle

from gamehall.check.verdicts import Status, Verdict, details
from gamehall.grading import corrections
from gamehall.grading.exercise import Exercise, Score
from gamehall.grading.gradebook import Gradebook
from gamehall.grading.grades import Grade
from gamehall.grading.rubric import Rubric
from gamehall.launch.own_code import ASKED_FOR_IT
from gamehall.outputs import page_names, replacing, write_sheet, write_text
from gamehall.tables import read_sheet, records_of
from gamehall.text import printable, spreadsheet_text

GRADES = "grades.csv"
templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters["points"] = lambda number: f"{number:g}"
templates.filters["findings"] = lambda verdicts: unstyle("\n".join(details(verdicts, wrap=False)))


def grade_row(grade: Grade, rubric: Rubric) -> dict[str, object]:
    scores = grade.assessment.scores.values()
    unseen = [verdict.scenario for score in scores for verdict in _unseen(score)]
    return {
        "name": grade.entrant.name,
        "id": grade.entrant.id,
        "late": "yes" if grade.late else "no",
        **grade.points,
        **{
            part: grade.marks[part].points if part in grade.marks else None
            for part in rubric.by_hand
        },
        "penalty": grade.penalty,
        "correction": grade.correction,
        "total": grade.total,
        "not_observed": " ".join(dict.fromkeys(unseen)),
        "note": " ".join([grade.lacking or grade.assessment.withheld, *grade.reasons]).strip(),
        "version": grade.version,
        "digest": grade.entrant.digest,
    }


def first_fix(grade: Grade, rubric: Rubric, exercise: Exercise) -> str:
    """What the student should work on first. A fault comes before weak play."""
    scores = {part: grade.assessment.scores[part] for part in grade.points}
    for score in scores.values():
        for verdict in score.verdicts:
            if verdict.status is Status.FAILED and verdict.finding:
                advice = f"{verdict.title}: {verdict.finding.happened.rstrip('.')}."
                if verdict.finding.cause:
                    advice += f" Likely cause: {verdict.finding.cause}."
                return advice
    for part, score in scores.items():
        if grade.points[part] < rubric.points[part]:
            return f"{exercise.parts[part].title}: {score.summary}"
    return ""


def score_text(score: Score) -> str:
    return unstyle("\n".join([score.summary, *details(score.verdicts), *score.details]))


def doubts(grades: Sequence[Grade]) -> Iterator[str]:
    """Remarks on grades that staff should look at."""
    for each in grades:
        if each.total is None:
            yield f"{each.entrant.name} has no grade yet. {each.lacking}"
    for each in grades:
        for remark in each.assessment.remarks:
            yield f"{each.entrant.name}: {remark}"
        for part, score in each.assessment.scores.items():
            # Tried by hand, where nothing of ours is hidden, such a program would seem to work.
            if any(v.finding and ASKED_FOR_IT in v.finding.happened for v in score.verdicts):
                yield f"{each.entrant.name} has {ASKED_FOR_IT}, in '{part}'."
            unseen = _unseen(score)
            if 2 * len(unseen) > len(score.verdicts):
                yield (
                    f"{each.entrant.name} has the points for most of '{part}' unseen "
                    f"({unseen[0].note})."
                )


def _unseen(score: Score) -> list[Verdict]:
    """The scenarios that chance left out, and which therefore cost nothing."""
    return [
        each for each in score.verdicts if each.status is Status.NOT_OBSERVED and not each.hindered
    ]


def changed_totals(out: Path, grades: Sequence[Grade]) -> list[str]:
    """Remarks on the totals that differ from those in the folder's last `grades.csv`."""
    path = out / GRADES
    if not path.exists():
        return []
    try:
        before = _read_totals(path)
    except (OSError, ValueError):
        return [f"The last {GRADES} cannot be read, so the totals were not compared with it."]
    remarks = []
    for each in grades:
        # The file has a ' before a name that begins like a formula.
        old = before.get(spreadsheet_text(each.entrant.name))
        if old is not None and old != each.total:
            new = "no grade" if each.total is None else f"{each.total:g}"
            remarks.append(
                f"{each.entrant.name} had {old:g} in the last {GRADES}, and now has {new}."
            )
    return remarks


def _read_totals(path: Path) -> dict[str, float]:
    """By name. A spreadsheet may have saved the file since, with a decimal comma."""
    wanted = {"name", "total"}
    sheet = read_sheet(path.read_bytes(), wanted.issubset, "'name' and 'total'")
    rows = [row for _, row in records_of(sheet) if row.get("total")]
    return {row.get("name", ""): float(row["total"].replace(",", ".")) for row in rows}


def write_gradebook(
    out: Path, book: Gradebook | None, grades: Sequence[Grade], rubric: Rubric
) -> list[str]:
    """Returns remarks."""
    path = out / "gradebook.csv"
    if book is not None:
        write_text(path, book.filled(grades, rubric.full_marks))
        return [f"Gradebook: {remark}" for remark in book.remarks]
    if path.exists():
        return ["gradebook.csv is from an earlier run. Give --gradebook to bring it up to date."]
    return []


def write_remarks(out: Path, remarks: Iterable[str]) -> list[str]:
    """Returns them as they were written, safe for a terminal."""
    lines = [printable(remark) for remark in remarks]
    write_text(out / "remarks.txt", "".join(f"{line}\n" for line in lines))
    return lines


def feedback_page(grade: Grade, rubric: Rubric, exercise: Exercise) -> bytes:
    page = templates.get_template("feedback.html").render(
        grade=grade,
        rubric=rubric,
        exercise=exercise,
        first_fix=first_fix(grade, rubric, exercise),
    )
    return page.encode(errors="replace")


def write_grades(out: Path, grades: Sequence[Grade], rubric: Rubric, exercise: Exercise) -> None:
    """`grades.csv`, `feedback.zip`, and an empty file for corrections unless there is one."""
    if not (out / corrections.FILE).exists():
        write_sheet(out / corrections.FILE, corrections.columns(rubric), [])
    rows = [grade_row(each, rubric) for each in grades]
    write_sheet(
        out / GRADES,
        list(rows[0]) if rows else ["name", "total"],
        [list(row.values()) for row in rows],
    )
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
            page = feedback_page(grade, rubric, exercise)
            archive.writestr(name.encode(errors="replace").decode(), page)
