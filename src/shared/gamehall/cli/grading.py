"""What a game's `grade` command does."""

import difflib
import tempfile
from collections.abc import Awaitable, Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import click
import structlog
import trio
from click.core import ParameterSource

from gamehall.cli.classes import submissions_at
from gamehall.cli.grade_options import GradeSettings
from gamehall.cli.news import News
from gamehall.cli.output import print_json, print_table
from gamehall.cli.sources import read_file
from gamehall.documents import read_text
from gamehall.errors import GamehallError, lone_errors_unwrapped
from gamehall.games.own_game import OwnGame
from gamehall.grading import corrections, results
from gamehall.grading.comparison import Source, sources_of_entrants
from gamehall.grading.driver import ClassToGrade, grade_class
from gamehall.grading.exercise import Assessment, Exercise
from gamehall.grading.gradebook import Gradebook
from gamehall.grading.grader import Grader, open_grader
from gamehall.grading.grades import Student, grade
from gamehall.grading.gradescope import ResultsFile, time_warning, write_autograder
from gamehall.grading.interim import Interim
from gamehall.grading.rubric import Rubric, default_rubric, parse_rubric, rubric_text
from gamehall.launch.requirements import requirements_of
from gamehall.lifecycle import until_signal
from gamehall.progress import Show, duration_text, progress_bar
from gamehall.submissions.commands import command_text
from gamehall.submissions.entrants import Entrant, clean_name, entrant_at, sources_of
from gamehall.text import counted, printable

log = structlog.get_logger()

T = TypeVar("T")

_OF_THIS_MACHINE = (
    "config",
    "game",
    "sandbox",
    "run_as",
    "mount",
    "jobs",
    "as_json",
    "log_format",
    "log_level",
)


class _Stopped(GamehallError):
    """By a signal."""


def run_grading(
    exercise: Exercise,
    path: Path | None,
    settings: GradeSettings,
    *,
    fetch: bool,
    as_json: bool,
) -> None:
    rubric = default_rubric(exercise.parts)
    if settings.rubric is not None:
        rubric = read_file(
            "Rubric", settings.rubric, lambda data: parse_rubric(read_text(data), exercise.parts)
        )
    if settings.show_rubric:
        click.echo(rubric_text(rubric, exercise.parts), nl=False)
        return
    if settings.gradescope is not None:
        _write_autograder(exercise, _without_class(rubric, exercise).without_marks(), settings)
        return
    if path is None:
        raise click.UsageError("Give the class's folder or download, or one submission.")
    if settings.gradescope_results is not None:
        file = Path(settings.gradescope_results)
        _grade_for_gradescope(exercise, path, _without_class(rubric, exercise), file)
        return
    out = None if settings.out is None else Path(settings.out)
    if settings.single:
        entrants, is_class = [entrant_at(path)], False
    else:
        entrants, is_class = submissions_at(path, exercise.keyword, skip=out)
    earlier = _earlier_work(settings, exercise, path)
    entrants = _without(entrants, [Path(each) for each in settings.earlier])
    if settings.dry_run:
        _show_dry_run(exercise, entrants, fetch=fetch, as_json=as_json)
    elif out is not None:
        if not is_class:
            rubric = _without_class(rubric, exercise)
        _grade_class(exercise, entrants, rubric, settings, path, out, earlier, as_json=as_json)
    elif is_class or settings.gradebook or settings.redo or settings.earlier:
        raise click.UsageError("Give --out DIR for the results, or --dry-run to only look.")
    else:
        _grade_one(
            exercise, entrants[0], _without_class(rubric, exercise).without_marks(), as_json=as_json
        )


def _earlier_work(settings: GradeSettings, exercise: Exercise, graded: Path) -> list[Entrant]:
    found = []
    for path in map(Path, settings.earlier):
        if not path.exists():
            raise click.UsageError(f"--earlier {path}: there is no such file or folder.")
        if graded.resolve().is_relative_to(path.resolve()):
            raise click.UsageError(f"--earlier {path} holds the very work that is to be graded.")
        found += submissions_at(path, exercise.keyword)[0]
    return found


def _without(entrants: Sequence[Entrant], earlier: Sequence[Path]) -> list[Entrant]:
    """Earlier work may lie among the class's."""
    places = [path.resolve() for path in earlier]
    return [
        each
        for each in entrants
        if not any(
            source.is_relative_to(place) for source in sources_of([each]) for place in places
        )
    ]


def _by_name(earlier: Sequence[Entrant]) -> dict[str, Source]:
    """Two years may have students of the same name."""
    named: dict[str, Source] = {}
    for number, each in enumerate(earlier, start=1):
        (source,) = sources_of_entrants([each])[each.name]
        named[f"{each.name} {number}" if each.name in named else each.name] = source
    return named


def _write_autograder(exercise: Exercise, rubric: Rubric, settings: GradeSettings) -> None:
    path, limit = Path(str(settings.gradescope)), settings.gradescope_time
    extras = ["course"]
    flags, source = list(_given_flags()), ""
    if not isinstance(exercise.game, OwnGame):
        if "strong" in rubric.points:
            extras.append("engine")
    elif exercise.game.definition.openspiel_version:
        extras.append("openspiel")
        flags.append(f"--game={exercise.game.definition.label}")
    else:
        source = exercise.game.definition.source
    text = rubric_text(rubric, exercise.parts)
    write_autograder(path, exercise.name, text, flags, extras, limit, source)
    click.echo(f"Wrote {path}. Give the assignment {rubric.full_marks:g} points.")
    warning = time_warning(exercise, rubric, limit)
    if warning:
        click.echo(warning, err=True)


def _grade_for_gradescope(exercise: Exercise, path: Path, rubric: Rubric, file: Path) -> None:
    entrant = entrant_at(path).unpinned()
    results_file = ResultsFile(file, exercise, rubric, entrant)
    try:
        with tempfile.TemporaryDirectory(prefix="gamehall-") as scratch:
            _with_grader(exercise, Path(scratch), [path, file], results_file.grade)
    except _Stopped:
        raise
    except Exception as error:
        results_file.report_failure(error)
        raise


def _grade_class(
    exercise: Exercise,
    entrants: Sequence[Entrant],
    rubric: Rubric,
    settings: GradeSettings,
    path: Path,
    out: Path,
    earlier: Sequence[Entrant],
    *,
    as_json: bool,
) -> None:
    is_inside = any(out.resolve().is_relative_to(source) for source in sources_of(entrants))
    if is_inside or out.resolve() == path.resolve():
        raise click.UsageError("--out must lie outside the submissions.")
    templates = [Path(each) for each in settings.template]
    for template in templates:
        if not template.exists():
            raise click.UsageError(f"--template {template}: there is no such file or folder.")

    def read_gradebook() -> Gradebook | None:
        if settings.gradebook is None:
            return None
        return read_file(
            "Gradebook",
            settings.gradebook,
            lambda data: Gradebook(data, settings.column, exercise.titles),
        )

    def read_students() -> list[Student]:
        file = out / corrections.FILE
        if not file.exists():
            return corrections.read_students(None, rubric, entrants)
        return read_file(
            "Corrections", str(file), lambda data: corrections.read_students(data, rubric, entrants)
        )

    job = ClassToGrade(
        exercise=exercise,
        rubric=rubric,
        entrants=entrants,
        out=out,
        sources=sources_of_entrants(entrants),
        handed_out=templates,
        read_gradebook=read_gradebook,
        read_students=read_students,
        redo=[_entrant_named(name, entrants) for name in settings.redo],
        earlier=_by_name(earlier),
    )
    hidden = [path, *sources_of(entrants), *sources_of(earlier)]
    graded = _with_grader(
        exercise, out, hidden, lambda grader, show: grade_class(job, grader, show)
    )
    rows = [results.grade_row(each, rubric) for each in graded.grades]
    if as_json:
        print_json({"full_marks": rubric.full_marks, "grades": rows, "remarks": graded.remarks})
        return
    columns = ["name", "late", *rubric.points, *rubric.by_hand, "total"]
    print_table(
        columns, [["" if row[key] is None else row[key] for key in columns] for row in rows]
    )
    click.echo()
    for remark in graded.remarks:
        click.echo(remark)
    for part in rubric.by_hand:
        if any(row[part] is None and row["total"] is None for row in rows):
            click.echo(f"Give the marks in a column '{part}' of {out / corrections.FILE}.")
    written = "grades.csv, feedback.zip"
    if settings.gradebook is not None:
        written += ", gradebook.csv"
    pairs = counted(graded.similar_pairs, "pair")
    click.echo(f"{out} has {written} and similarity.html ({pairs}).")


def _entrant_named(text: str, entrants: Sequence[Entrant]) -> Entrant:
    """By its name or its id in grades.csv."""
    known = {each.id: each for each in entrants if each.id} | {each.name: each for each in entrants}
    name = clean_name(text)
    if name in known:
        return known[name]
    close = difflib.get_close_matches(name, known, n=1)
    cure = f"Did you mean '{close[0]}'?" if close else "--dry-run lists the names and the ids."
    raise click.UsageError(f"--redo: nobody is called '{name}'. {cure}")


def _grade_one(exercise: Exercise, entrant: Entrant, rubric: Rubric, *, as_json: bool) -> None:
    news = News()

    async def assess(grader: Grader, show: Show) -> Assessment:
        def tell(known: Interim) -> None:
            news.tell(known.decided, known.verdicts)
            if known.pairs_left:
                seconds = known.seconds_left
                left = "" if seconds is None else f", about {duration_text(seconds)} left"
                total = known.pairs_played + known.pairs_left
                show(known.pairs_played, total, f"matches against the levels{left}")

        show(0, 1, "checks")
        (found,) = await grader.assess([entrant.unpinned()], rubric.points, on_interim=tell)
        return found

    with tempfile.TemporaryDirectory(prefix="gamehall-") as scratch:
        assessment = _with_grader(exercise, Path(scratch), sources_of([entrant]), assess)
    given = grade(entrant, assessment, rubric, ())
    scores = assessment.scores
    advice = results.first_fix(given, rubric, exercise)
    if as_json:
        parts = [
            {
                "part": name,
                "title": exercise.parts[name].title,
                "points": given.points[name],
                "worth": worth,
                "text": results.score_text(scores[name]),
            }
            for name, worth in rubric.points.items()
        ]
        more = {"full_marks": rubric.full_marks, "parts": parts, "first_fix": advice}
        print_json(results.grade_row(given, rubric) | more)
        return
    print_table(
        ("Part", "Points", "Of", "Why"),
        [
            (name, given.points[name], worth, scores[name].summary)
            for name, worth in rubric.points.items()
        ],
    )
    total = assessment.withheld or f"{given.total:g} of {rubric.full_marks:g} points."
    click.echo(f"\n{printable(total)}")
    if advice:
        click.echo(f"Work on this first. {printable(advice)}")


def _with_grader(
    exercise: Exercise, out: Path, hidden: list[Path], work: Callable[[Grader, Show], Awaitable[T]]
) -> T:
    """Do `work` with progress on stderr. Students' programs cannot see what is `hidden`."""

    async def run() -> T:
        async with open_grader(exercise, out, hidden) as grader:
            with progress_bar("") as bar:
                return await work(grader, bar or _log_progress)

    with lone_errors_unwrapped():
        result = trio.run(until_signal, run)
    if result is None:
        raise _Stopped("Stopped before the end. With --out, the same command resumes.")
    return result


def _log_progress(done: int, total: int, what: str) -> None:
    log.info("progress", done=done, total=total, of=what)


def _without_class(rubric: Rubric, exercise: Exercise) -> Rubric:
    own = rubric.without_class(exercise.parts)
    if not own.points:
        raise click.UsageError("Every part of this rubric needs a whole class.")
    return own


def _show_dry_run(
    exercise: Exercise, entrants: Sequence[Entrant], *, fetch: bool, as_json: bool
) -> None:
    programs = [
        (role, each) for entrant in entrants for role, each in exercise.programs(entrant).items()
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
                "late" if e.late else "",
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
            if not option.is_flag:
                yield f"{option.opts[0]}={value}"
            elif value:
                yield option.opts[0]
            elif option.secondary_opts:
                yield option.secondary_opts[0]
