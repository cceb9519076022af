"""`course.toml`: reading it, and the text that a new course begins with."""

import json
import re
import zoneinfo
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, inspect

from gamehall.course.lti_settings import Registration, registration_of
from gamehall.course.plugin import Plugin, installed_plugins
from gamehall.documents import parse_toml, require_known
from gamehall.grading.exercise import Exercise
from gamehall.grading.rubric import LATE_PENALTY, Rubric, default_rubric, rubric_of, rubric_text
from gamehall.settings import COURSE_PORT, Count, about

FILE = "course.toml"
FORMAT = 1
MEGABYTE = 1024**2
_WEEKS = 10  # From `init` to the deadlines that it proposes.

S = TypeVar("S", bound=Struct)


class CourseLimits(Struct, frozen=True):
    upload_size: Annotated[int, Meta(ge=1, le=500), about("Megabytes in one upload.")] = 20
    disk: Annotated[Count, about("Megabytes in all uploads of a student or team.")] = 500
    uploads_per_hour: Annotated[Count, about("For a student or team.")] = 60
    challenges_per_hour: Annotated[Count, about("For a student or team.")] = 20
    keep_free: Annotated[Count, about("Megabytes of the disk that no upload may take.")] = 200


class _WrittenAssignment(Struct, frozen=True):
    deadline: datetime
    title: str = ""
    game: str = ""  # By default the assignment's own name.
    late_days: Annotated[float, Meta(ge=0, le=1000)] = 0
    late_penalty: float = LATE_PENALTY
    ladder: bool | None = None
    points: dict[str, Any] | None = None
    by_hand: dict[str, Any] = {}
    settings: dict[str, Any] = {}


class _WrittenCourse(Struct, frozen=True):
    assignments: dict[str, dict[str, Any]]
    format: int = FORMAT
    title: str = "Gamehall"
    url: str = f"http://localhost:{COURSE_PORT}"
    time_zone: str = "UTC"
    limits: dict[str, Any] = {}
    lti: dict[str, Any] | None = None


@dataclass(frozen=True)
class Assignment:
    """One assignment of a course: a game's exercise, with dates and points."""

    name: str
    title: str
    deadline: float
    late_days: float  # For so long after the deadline, uploads are still taken.
    zone: tzinfo
    rubric: Rubric
    exercise: Exercise
    wants_ladder: bool | None = None  # As course.toml says, if it does.

    @property
    def has_ladder(self) -> bool:
        """By default there is one if playing well earns points."""
        if self.exercise.game is None:
            return False
        if self.wants_ladder is not None:
            return self.wants_ladder
        return any(not self.exercise.parts[part].is_check for part in self.rubric.points)

    @property
    def own_parts(self) -> list[str]:
        """What is found out about a version that counts: for its points, and to place it."""
        wanted = {*self.own_rubric.points, *(self.levels if self.has_ladder else ())}
        parts = self.exercise.parts
        return [name for name, part in parts.items() if part.is_check or name in wanted]

    @property
    def own_rubric(self) -> Rubric:
        """The parts that a version earns by itself, and which are shown before the deadline."""
        return self.rubric.without_class(self.exercise.parts).without_marks()

    def closing(self, deadline: float) -> float:
        """When late uploads end. Days are the calendar's, so summer time moves no hour."""
        if not self.late_days:
            return deadline
        local = datetime.fromtimestamp(deadline, self.zone)
        return max(deadline, (local + timedelta(days=self.late_days)).timestamp())

    def after_penalty(self, points: float, *, late: bool) -> float:
        return round(points - self.rubric.penalty(points, late=late), 2)

    @property
    def levels(self) -> Mapping[str, float]:
        """Those on its ladder: the weakest, and all that count for points."""
        game = self.exercise.game
        if game is None:
            return {}
        levels = {name: level.elo for name, level in game.facts.levels.items()}
        wanted = {*list(levels)[:1], *self.rubric.points}
        return {name: elo for name, elo in levels.items() if name in wanted and elo is not None}


@dataclass(frozen=True)
class Course:
    folder: Path
    text: str
    title: str
    url: str
    zone: tzinfo
    limits: CourseLimits
    assignments: Mapping[str, Assignment]
    lti: Registration | None = None

    def results(self, assignment: Assignment) -> Path:
        return self.folder / "results" / assignment.name

    def link(self, token: str) -> str:
        return f"{self.url}/sign-in/{token}"

    def moment(self, seconds: float) -> str:
        return datetime.fromtimestamp(seconds, self.zone).strftime("%Y-%m-%d %H:%M:%S %Z")


def parse_course(folder: Path, text: str, *, sandbox: str = "bwrap") -> Course:
    """Raises ValueError."""
    document = parse_toml(text)
    if (found := document.get("format", FORMAT)) != FORMAT:
        raise ValueError(f"it has format {found!r}, and this Gamehall reads format {FORMAT}.")
    written = _converted(document, _WrittenCourse)
    try:
        zone = zoneinfo.ZoneInfo(written.time_zone)
    except (ValueError, KeyError, OSError):
        raise ValueError(
            f"there is no time zone '{written.time_zone}'. Name one like Europe/Budapest."
        ) from None
    if not re.fullmatch(r"https?://[^/\s]+/?", written.url):
        raise ValueError("'url' must be like https://games.example.edu, with no path.")
    assignments, plugins = {}, installed_plugins()
    for name, table in written.assignments.items():
        try:
            assignments[name] = _assignment(name, table, zone, plugins, sandbox)
        except ValueError as error:
            raise ValueError(f"[assignments.{name}]: {error}") from None
    limits, url = _converted(written.limits, CourseLimits), written.url.rstrip("/")
    lti = None if written.lti is None else registration_of(written.lti)
    return Course(folder.resolve(), text, written.title, url, zone, limits, assignments, lti)


def _assignment(
    name: str, table: dict[str, Any], zone: tzinfo, plugins: Mapping[str, Plugin], sandbox: str
) -> Assignment:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
        raise ValueError("its name may have only small letters, digits, - and _.")
    if type(table.get("deadline")) is date:
        raise ValueError(f"'deadline' needs a time too, as in {table['deadline']}T23:59:59.")
    written = _converted(table, _WrittenAssignment)
    if (plugin := plugins.get(written.game or name)) is None:
        raise ValueError(f"'game' must be one of {', '.join(plugins)}.")
    given = {key.replace("-", "_"): value for key, value in written.settings.items()}
    known = {field for kind in plugin.settings for field in kind.__struct_fields__}
    require_known(given, known - {*plugin.without, "sandbox"})
    given["sandbox"] = sandbox
    settings = [
        _converted({key: given[key] for key in kind.__struct_fields__ if key in given}, kind)
        for kind in plugin.settings
    ]
    exercise = plugin.make_exercise(*settings)
    if written.ladder and exercise.game is None:
        raise ValueError("its programs play no matches, so it can have no 'ladder'.")
    points = {} if written.points is None else {"points": written.points}
    deadline = written.deadline.replace(tzinfo=written.deadline.tzinfo or zone)
    return Assignment(
        name,
        written.title or exercise.titles[0],
        deadline.timestamp(),
        written.late_days,
        zone,
        rubric_of(
            {"late_penalty": written.late_penalty, "by_hand": written.by_hand, **points},
            exercise.parts,
        ),
        exercise,
        wants_ladder=written.ladder,
    )


def _converted(table: dict[str, Any], kind: type[S]) -> S:
    require_known(table, kind.__struct_fields__)
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        raise ValueError(f"'{place[:-1]}': {problem}." if place else f"{problem}.") from None


def first_text(title: str, today: date) -> str:
    deadline = datetime.combine(today + timedelta(weeks=_WEEKS), time(23, 59, 59))
    lines = [
        "# After a change, start `gamehall serve` again.",
        f"format = {FORMAT}",
        f"title = {json.dumps(title, ensure_ascii=False)}",
        f'url = "http://localhost:{COURSE_PORT}" # As students reach the site, for their links.',
        'time_zone = "UTC" # Of the deadlines and the pages, such as "Europe/Budapest".',
        "\n[limits]",
        *_defaults(CourseLimits),
    ]
    for name, plugin in installed_plugins().items():
        exercise = plugin.make_exercise(*(kind() for kind in plugin.settings))
        rubric = rubric_text(default_rubric(exercise.parts), exercise.parts)
        usual = {
            line.split()[0]: line for kind in plugin.settings for line in _defaults(kind, plugin)
        }
        lines += [
            f"\n[assignments.{name}]",
            f'title = "{exercise.titles[0]}"',
            f"deadline = {deadline.isoformat()}",
            "late_days = 2 # For so long after it, uploads are taken and marked late.",
            rubric.replace("[points]", f"[assignments.{name}.points]"),
            f"[assignments.{name}.by_hand] # Parts that staff mark, such as: report = 20\n",
            f"[assignments.{name}.settings] # Also the other flags of `{name} grade`.",
            *usual.values(),
        ]
    return "\n".join([*lines, ""])


def _defaults(kind: type[Struct], plugin: Plugin | None = None) -> Iterator[str]:
    info = inspect.type_info(kind)
    assert isinstance(info, inspect.StructType)
    for field in info.fields:
        wanted = plugin is None or field.name in plugin.usual
        if wanted and isinstance(field.type, inspect.Metadata):
            about_it = (field.type.extra_json_schema or {})["description"]
            yield f"{field.name} = {json.dumps(field.default)} # {about_it}"
