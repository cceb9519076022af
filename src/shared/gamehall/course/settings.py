"""`course.toml`: reading it, and the text that a new course begins with."""

import json
import os
import re
import zoneinfo
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta, tzinfo
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, inspect

from gamehall.course.lti_settings import Registration, registration_of
from gamehall.course.own_games import plugin_for
from gamehall.course.plugin import Plugin, installed_plugins
from gamehall.documents import parse_toml, require_known
from gamehall.errors import GamehallError
from gamehall.games.definition import OPENSPIEL, Definition, is_own_game, read_definition
from gamehall.grading.exercise import Exercise
from gamehall.grading.rubric import LATE_PENALTY, Rubric, default_rubric, rubric_of, rubric_text
from gamehall.settings import COURSE_PORT, Count, about

FILE = "course.toml"
FORMAT = 1
MEGABYTE = 1024**2
# These are folders in the course's.
RESULTS = "results"
TEMPLATE = "template"  # Code that was handed out in some other way than on the site.
EARLIER = "earlier"  # Sources of earlier years, which are compared and never graded.
YEARS = range(1971, 9990)  # Python's dates hold these, also with the days for late work added.
_TEXTS = (".md", ".markdown", ".txt")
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
    opens: datetime | None = None
    text: str = ""
    handout: str = ""
    late_days: Annotated[float, Meta(ge=0, le=1000)] | None = None  # By default the slip days.
    late_penalty: float = LATE_PENALTY
    late_penalty_per_day: Annotated[float, Meta(ge=0, le=100)] | None = None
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
    slip_days: Annotated[int, Meta(ge=0, le=1000)] = 0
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
    plugin: Plugin
    opens: float | None  # Until then, only staff see it.
    text: Path | None  # These three are relative to the course's folder.
    handout: Path | None
    game_file: Path | None
    penalty_is_daily: bool  # Whether the rubric's late penalty is for each day.
    slip_days: int  # Each student's, for the whole course.
    wants_ladder: bool | None  # As course.toml says, if it does.
    # Slip days are spent in the order of the deadlines. These are the assignments around this one.
    before: tuple[str, ...] = ()
    after: tuple["Assignment", ...] = field(default=(), repr=False, compare=False)

    @property
    def files(self) -> list[Path]:
        """Those in the course's folder that it is made of."""
        return [path for path in (self.text, self.handout, self.game_file) if path is not None]

    def is_open(self, now: float) -> bool:
        """Whether students see it. They do also once it has closed."""
        return self.opens is None or self.opens <= now

    @property
    def counts_days(self) -> bool:
        """Whether it matters by how many days a version is late."""
        return self.penalty_is_daily or self.slip_days > 0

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
        """When late uploads end."""
        return self.days_after(deadline, self.late_days)

    def days_after(self, deadline: float, days: float) -> float:
        """Days are the calendar's, so summer time moves no hour."""
        if not days:
            return deadline
        local = datetime.fromtimestamp(deadline, self.zone)
        return max(deadline, (local + timedelta(days=days)).timestamp())

    @property
    def levels(self) -> Mapping[str, float | None]:
        """Those on its ladder: the weakest, and all that count for points.

        Each has its fixed rating, or `None` if that is measured.
        """
        game = self.exercise.game
        if game is None:
            return {}
        levels = {name: level.elo for name, level in game.facts.levels.items()}
        wanted = {*list(levels)[:1], *self.rubric.points}
        return {name: elo for name, elo in levels.items() if name in wanted}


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
    games: Mapping[str, Definition] = field(default_factory=dict)  # By `game`, as it is written.

    def results(self, assignment: Assignment) -> Path:
        return self.folder / RESULTS / assignment.name

    def link(self, token: str) -> str:
        return f"{self.url}/sign-in/{token}"

    def moment(self, seconds: float) -> str:
        return datetime.fromtimestamp(seconds, self.zone).strftime("%Y-%m-%d %H:%M:%S %Z")


def parse_course(
    folder: Path, text: str, *, sandbox: str = "bwrap", games: Mapping[str, Definition] = {}
) -> Course:
    """Raises ValueError. The files of `games` have been read already, and are not read again."""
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
    assignments, plugins, games = {}, installed_plugins(), dict(games)
    for name, table in written.assignments.items():
        try:
            game = table.get("game")
            if isinstance(game, str) and is_own_game(game):
                games[game] = games.get(game) or read_game(folder, game)
                plugins[game] = plugin_for(games[game])
            assignments[name] = _assignment(name, table, zone, plugins, sandbox, written.slip_days)
        except (ValueError, GamehallError) as error:
            raise ValueError(f"[assignments.{name}]: {error}") from None
    assignments |= _linked(assignments)
    limits, url = _converted(written.limits, CourseLimits), written.url.rstrip("/")
    lti = None if written.lti is None else registration_of(written.lti)
    return Course(folder.resolve(), text, written.title, url, zone, limits, assignments, lti, games)


def read_game(folder: Path, written: str) -> Definition:
    """A game of one's own. Raises ValueError or `GamehallError`."""
    return read_definition(str(_game_file(written) or written), folder)


def _game_file(written: str) -> Path | None:
    """It lies within the course's folder, so that a backup and the next year have it."""
    is_file = is_own_game(written) and not written.startswith(OPENSPIEL)
    return _published_path("game", written) if is_file else None


def _linked(assignments: Mapping[str, Assignment]) -> dict[str, Assignment]:
    """Each with those before and after it. Among equal deadlines, the file's order holds."""
    ordered = sorted(assignments.values(), key=lambda each: each.deadline)
    for index in reversed(range(len(ordered))):
        before = tuple(each.name for each in ordered[:index])
        ordered[index] = replace(ordered[index], before=before, after=tuple(ordered[index + 1 :]))
    return {each.name: each for each in ordered}


def _assignment(
    name: str,
    table: dict[str, Any],
    zone: tzinfo,
    plugins: Mapping[str, Plugin],
    sandbox: str,
    slip_days: int,
) -> Assignment:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
        raise ValueError("its name may have only small letters, digits, - and _.")
    if type(table.get("deadline")) is date:
        raise ValueError(f"'deadline' needs a time too, as in {table['deadline']}T23:59:59.")
    if type(table.get("opens")) is date:
        table = table | {"opens": datetime.combine(table["opens"], time())}
    if "slip_days" in table:
        raise ValueError("'slip_days' are for the whole course. Put them at the top of the file.")
    written = _converted(table, _WrittenAssignment)
    late_days = slip_days if written.late_days is None else written.late_days
    late_penalty = written.late_penalty
    if written.late_penalty_per_day is not None:
        late_penalty = written.late_penalty_per_day
        if "late_penalty" in table:
            raise ValueError("it has 'late_penalty' and 'late_penalty_per_day'. Remove one.")
        if written.late_days is None:
            raise ValueError(
                "'late_penalty_per_day' needs 'late_days': for how long uploads are still taken."
            )
    if (plugin := plugins.get(written.game or name)) is None:
        known_games = ", ".join(installed_plugins())
        raise ValueError(f"'game' must be one of {known_games}, FILE.py or openspiel:NAME.")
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
    deadline = _seconds("deadline", written.deadline, zone)
    opens = None if written.opens is None else _seconds("opens", written.opens, zone)
    if opens is not None and opens >= deadline:
        raise ValueError("'opens' must be before the deadline.")
    if written.text and not written.text.lower().endswith(_TEXTS):
        raise ValueError("'text' names a Markdown file, such as \"task.md\".")
    return Assignment(
        name=name,
        title=written.title or exercise.titles[0],
        deadline=deadline,
        late_days=late_days,
        zone=zone,
        rubric=rubric_of(
            {"late_penalty": late_penalty, "by_hand": written.by_hand, **points}, exercise.parts
        ),
        exercise=exercise,
        plugin=plugin,
        opens=opens,
        text=_published_path("text", written.text),
        handout=_published_path("handout", written.handout),
        game_file=_game_file(written.game),
        penalty_is_daily=written.late_penalty_per_day is not None,
        slip_days=slip_days,
        wants_ladder=written.ladder,
    )


def _seconds(key: str, written: datetime, zone: tzinfo) -> float:
    if written.year not in YEARS:
        raise ValueError(
            f"'{key}' is in the year {written.year}. Write it like 2031-05-17T23:59:59."
        )
    return written.replace(tzinfo=written.tzinfo or zone).timestamp()


def _published_path(key: str, written: str) -> Path | None:
    """Every student can read what this names, so it must be none of the course's own files."""
    if not written:
        return None
    path = Path(written.replace("\\", "/"))
    is_inside = bool(path.parts) and not path.anchor and ".." not in path.parts
    if not is_inside or not written.isprintable():
        raise ValueError(f"'{key}' must lie within the course's folder. Write its path from there.")
    if path.parts[0].casefold() in (RESULTS, EARLIER):
        raise ValueError(f"'{key}' cannot lie in '{path.parts[0]}', which students must not see.")
    return path


def require_files(course: Course) -> None:
    """Raises ValueError if a text or a handout is not there."""
    for each in course.assignments.values():
        if each.text is not None and not os.path.isfile(course.folder / each.text):  # noqa: PTH113
            missing = f"'text' is {each.text}, and the course's folder has no such file."
        elif each.handout is not None and not os.path.isdir(course.folder / each.handout):  # noqa: PTH112
            missing = f"'handout' is {each.handout}, and the course's folder has no such folder."
        else:
            continue
        raise ValueError(f"[assignments.{each.name}]: {missing}")


def _converted(table: dict[str, Any], kind: type[S]) -> S:
    require_known(table, kind.__struct_fields__)
    for each in msgspec.structs.fields(kind):
        if each.required and each.name not in table:
            raise ValueError(f"'{each.name}' is missing.")
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        raise ValueError(f"'{place[:-1]}': {problem}." if place else f"{problem}.") from None


def first_text(title: str, today: date) -> str:
    deadline = datetime.combine(today + timedelta(weeks=_WEEKS), time(23, 59, 59))
    lines = [
        "# A change takes effect when it is saved, also while the site runs.",
        f"format = {FORMAT}",
        f"title = {json.dumps(title, ensure_ascii=False)}",
        f'url = "http://localhost:{COURSE_PORT}" # As students reach the site, for their links.',
        'time_zone = "UTC" # Of the deadlines and the pages, such as "Europe/Budapest".',
        "slip_days = 0 # Days of lateness that cost a student nothing, in the whole course.",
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
            f"# opens = {today.isoformat()}T08:00:00 # Until then, only staff see it.",
            '# text = "task.md" # In Markdown. By default the rules and the protocol.',
            '# handout = "handout" # A folder of files that students can download.',
            "late_days = 2 # For so long after it, uploads are taken and marked late.",
            rubric.replace("[points]", f"[assignments.{name}.points]"),
            f"[assignments.{name}.by_hand] # Parts that staff mark, such as: report = 20\n",
            f"[assignments.{name}.settings] # Also the other flags of `{name} grade`.",
            *usual.values(),
        ]
    return "\n".join([*lines, ""])


def _defaults(kind: type[Struct], plugin: Plugin | None = None) -> Iterator[str]:
    meanings = meanings_of(kind)
    info = inspect.type_info(kind)
    assert isinstance(info, inspect.StructType)
    for each in info.fields:
        if each.name in meanings and (plugin is None or each.name in plugin.usual):
            yield f"{each.name} = {json.dumps(each.default)} # {meanings[each.name]}"


def meanings_of(kind: type[Struct]) -> dict[str, str]:
    """The help text of each setting that has one."""
    info = inspect.type_info(kind)
    assert isinstance(info, inspect.StructType)
    return {
        each.name: (each.type.extra_json_schema or {})["description"]
        for each in info.fields
        if isinstance(each.type, inspect.Metadata)
    }
