"""What `arena grade` and `poker grade` do."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import structlog
import trio
from click.core import ParameterSource

from gamehall.check.verdicts import details
from gamehall.cli.classes import submissions_at
from gamehall.cli.grade_options import GradeSettings
from gamehall.cli.output import print_json, print_table
from gamehall.cli.progress import progress_bar
from gamehall.cli.sources import read_file
from gamehall.documents import read_text
from gamehall.errors import GamehallError
from gamehall.grading import results
from gamehall.grading.assignment import Assessment, Assignment
from gamehall.grading.gradebook import Gradebook
from gamehall.grading.grades import Correction, grade, parse_corrections
from gamehall.grading.gradescope import write_autograder
from gamehall.grading.rubric import Rubric, default_rubric, parse_rubric, rubric_text
from gamehall.grading.workspace import open_workspace
from gamehall.launch.requirements import requirements_of
from gamehall.lifecycle import until_signal
from gamehall.submissions.commands import command_text
from gamehall.submissions.entrants import Entrant, entrant_at, sources_of
from gamehall.text import counted, printable

log = structlog.get_logger()

_OF_THIS_MACHINE = ("config", "sandbox", "mount", "jobs", "as_json", "log_format", "log_level")


def run_grading(
    assignment: Assignment,
    path: Path | None,
    settings: GradeSettings,
    *,
    fetch: bool,
    as_json: bool,
) -> None:
    rubric = default_rubric(assignment.parts)
    if settings.rubric is not None:
        rubric = read_file(
            "Rubric", settings.rubric, lambda data: parse_rubric(read_text(data), assignment.parts)
        )
    if settings.show_rubric:
        click.echo(rubric_text(rubric, assignment.parts), nl=False)
    elif settings.gradescope is not None:
        text = rubric_text(rubric := _without_class(rubric, assignment), assignment.parts)
        extras = ["course", *["engine"] * ("strong" in rubric.points)]
        write_autograder(
            Path(settings.gradescope), assignment.name, text, list(_given_flags()), extras
        )
        click.echo(
            f"Wrote {settings.gradescope}. Give the assignment {rubric.full_marks:g} points."
        )
    elif path is None:
        raise click.UsageError("Give the class's folder or download, or one submission.")
    else:
        out = None if settings.out is None else Path(settings.out)
        entrants, is_class = (
            ([entrant_at(path)], False)
            if settings.single
            else submissions_at(path, assignment.keyword, skip=out)
        )
        if settings.dry_run:
            _show_dry_run(assignment, entrants, fetch=fetch, as_json=as_json)
        elif out is not None:
            rubric = rubric if is_class else _without_class(rubric, assignment)
            _grade_class(assignment, entrants, rubric, settings, [path], as_json=as_json)
        elif is_class or settings.gradebook:
            raise click.UsageError("Give --out DIR for the results, or --dry-run to only look.")
        else:
            _grade_one(assignment, entrants[0], _without_class(rubric, assignment), as_json=as_json)


def _grade_class(
    assignment: Assignment,
    entrants: Sequence[Entrant],
    rubric: Rubric,
    settings: GradeSettings,
    hidden: list[Path],
    *,
    as_json: bool,
) -> None:
    out, templates = Path(str(settings.out)), list(map(Path, settings.template))
    if (
        any(out.resolve().is_relative_to(source) for source in sources_of(entrants))
        or out.resolve() == hidden[0].resolve()
    ):
        raise click.UsageError("--out must lie outside the submissions.")
    if missing := [each for each in templates if not each.exists()]:
        raise click.UsageError(f"--template {missing[0]}: there is no such file or folder.")
    book, corrections_file = None, out / results.CORRECTIONS
    if settings.gradebook is not None:  # All that a person wrote is read before the long wait.
        book = read_file(
            "Gradebook",
            settings.gradebook,
            lambda data: Gradebook(data, settings.column, assignment.titles),
        )

    def corrections() -> dict[str, list[Correction]]:
        if not corrections_file.exists():
            return {}
        return read_file(
            "Corrections", str(corrections_file), lambda data: parse_corrections(data, entrants)
        )

    corrections()
    assessments, corrected = _assess(assignment, entrants, rubric, out, hidden), corrections()
    grades = [
        grade(each, found, rubric, corrected.get(each.name, ()))
        for each, found in zip(entrants, assessments, strict=True)
    ]
    remarks = results.write_results(out, grades, rubric, assignment, book)
    pairs = results.write_similarity(out, entrants, [assignment.starters, *templates])
    rows = list(map(results.grade_row, grades))
    if as_json:
        print_json({"full_marks": rubric.full_marks, "grades": rows, "remarks": remarks})
        return
    columns = ["name", "late", *rubric.points, "total"]
    print_table(
        columns, [["" if row[key] is None else row[key] for key in columns] for row in rows]
    )
    written = "grades.csv, feedback.zip" + ", gradebook.csv" * (book is not None)
    click.echo(
        "\n".join(
            ["", *remarks, f"{out} has {written} and similarity.html ({counted(pairs, 'pair')})."]
        )
    )


def _grade_one(assignment: Assignment, entrant: Entrant, rubric: Rubric, *, as_json: bool) -> None:
    with tempfile.TemporaryDirectory(prefix="gamehall-") as scratch:
        (assessment,) = _assess(assignment, [entrant], rubric, Path(scratch), [])
    given, scores = grade(entrant, assessment, rubric, ()), assessment.scores
    advice = results.first_fix(given, rubric, assignment)
    if as_json:
        parts = [
            {
                "part": name,
                "title": assignment.parts[name].title,
                "points": given.points[name],
                "worth": worth,
                "text": click.unstyle(
                    "\n".join(
                        [
                            scores[name].summary,
                            *details(scores[name].verdicts),
                            *scores[name].details,
                        ]
                    )
                ),
            }
            for name, worth in rubric.points.items()
        ]
        print_json(
            {
                **results.grade_row(given),
                "full_marks": rubric.full_marks,
                "parts": parts,
                "first_fix": advice,
            }
        )
        return
    print_table(
        ("Part", "Points", "Of", "Why"),
        [
            (name, given.points[name], worth, scores[name].summary)
            for name, worth in rubric.points.items()
        ],
    )
    total = assessment.withheld or f"{given.total:g} of {rubric.full_marks:g} points."
    click.echo(
        f"\n{printable(total)}" + f"\nWork on this first. {printable(advice)}" * bool(advice)
    )


def _assess(
    assignment: Assignment,
    entrants: Sequence[Entrant],
    rubric: Rubric,
    out: Path,
    hidden: list[Path],
) -> list[Assessment]:
    async def assess() -> list[Assessment]:
        async with open_workspace(out, [*hidden, *sources_of(entrants)]) as workspace:
            with progress_bar("") as bar:
                workspace.show = bar or (
                    lambda done, total, what: log.info("progress", done=done, total=total, of=what)
                )
                async with assignment.open_examiner(workspace) as examiner:
                    return await examiner.assess(entrants, rubric.points)

    if (assessments := trio.run(until_signal, assess)) is None:
        raise GamehallError(
            "Stopped, with no grades written. With --out, the same command resumes."
        )
    return assessments


def _without_class(rubric: Rubric, assignment: Assignment) -> Rubric:
    if not (own := rubric.without_class(assignment.parts)).points:
        raise click.UsageError("Every part of this rubric needs a whole class.")
    return own


def _show_dry_run(
    assignment: Assignment, entrants: Sequence[Entrant], *, fetch: bool, as_json: bool
) -> None:
    programs = [
        (role, each) for entrant in entrants for role, each in assignment.programs(entrant).items()
    ]
    all_requirements = [(each, requirements_of(each)) for _, each in programs]
    if as_json:
        print_json(
            [
                {
                    "name": e.name,
                    "id": e.id,
                    "late": e.late,
                    "program": role,
                    "problem": e.problem,
                    **requirements._asdict(),
                }
                for (role, e), (_, requirements) in zip(programs, all_requirements, strict=True)
            ]
        )
        return
    print_table(
        ("Name", "Id", "Late", "Program", "Runs as"),
        [
            (
                e.name,
                e.id,
                "late" * e.late,
                role,
                "" if e.problem else printable(command_text(e.recipe.run), 60),
            )
            for role, e in programs
        ],
    )
    remarks = [f"{each.name}: {each.problem}" for _, each in programs if each.problem]
    remarks += [
        remark
        for each, requirements in all_requirements
        for remark in requirements.remarks(each.name, fetch=fetch)
    ]
    for remark in dict.fromkeys(remarks):
        click.echo(printable(remark))
    if tools := sorted(
        {tool for _, requirements in all_requirements for tool in requirements.toolchains}
    ):
        click.echo(f"To grade on this machine, first install: {', '.join(tools)}.")


def _given_flags() -> Iterator[str]:
    """Those that decide a grade, for an autograder to repeat."""
    context = click.get_current_context()
    for option in context.command.params:
        name = str(option.name)
        is_given = context.get_parameter_source(name) not in (None, ParameterSource.DEFAULT)
        if (
            is_given
            and isinstance(option, click.Option)
            and name not in (*GradeSettings.__struct_fields__, *_OF_THIS_MACHINE)
        ):
            value = context.params[name]
            yield from [option.opts[0]] * value if option.is_flag else [f"{option.opts[0]}={value}"]
