"""Everything that a user's program can depend on, found the way that such a program finds it.

`python -m tests.support.surface` prints it. A release keeps that output in `tests/fixtures`.
"""

import contextlib
import csv
import enum
import importlib
import inspect
import json
import re
import shutil
import tempfile
import tomllib
import urllib.request
from pathlib import Path

import click

from tests.support.commands import run, start, wait_until
from tests.support.stored import ARENA_FLAGS, POKER_FLAGS, bot, visitors_of
from tests.support.tournament import QUICK, UNSANDBOXED, tournament, write_class, write_files

FIXTURES = Path(__file__).parents[1] / "fixtures"
STORED = FIXTURES / "release-2"
GAMES = ("arena", "poker")
PROGRAMS = {"arena": "arena.cli", "poker": "poker.cli", "gamehall": "gamehall.__main__"}


def commands():
    for program, module in PROGRAMS.items():
        main = importlib.import_module(module).main
        context = click.Context(main)
        for name in main.list_commands(context):
            yield f"{program} {name}"
            for option in main.get_command(context, name).params:
                for flag in option.opts if isinstance(option, click.Option) else ():
                    yield f"{program} {name} {flag} ${option.envvar}"
                    for choice in getattr(option.type, "choices", ()):
                        yield f"{program} {name} {flag} {choice}"


def exported_names():
    for game in GAMES:
        package = importlib.import_module(game)
        for name in package.__all__:
            value = getattr(package, name)
            yield from _with_parameters(f"{game}.{name}", value)
            for member, inner in vars(value).items() if inspect.isclass(value) else ():
                if not member.startswith("_"):
                    yield from _with_parameters(f"{game}.{name}.{member}", inner)


def _with_parameters(name, value):
    yield name
    value = getattr(value, "__func__", value)
    if inspect.isfunction(value) or (inspect.isclass(value) and not issubclass(value, enum.Enum)):
        with contextlib.suppress(ValueError):  # An exception has no signature.
            for place, each in enumerate(inspect.signature(value).parameters.values()):
                yield f"{name}({'*' if each.kind is each.KEYWORD_ONLY else place}: {each.name})"


def routes():
    with tempfile.TemporaryDirectory() as folder:
        bots = write_class(Path(folder, "bots"), a="import time; time.sleep(999)", b="")
        for arguments in [
            *((game, "serve", "--port", 0, "--db", ":memory:") for game in GAMES),
            ("arena", "tournament", bots, "--out", Path(folder, "out"), *UNSANDBOXED),
        ]:
            with start(*arguments, "--web", 0) as server:
                yield from _routes_at(f"http://localhost:{server.port('web')}")
                server.stop()


def _routes_at(site):
    def get(path):
        try:
            response = urllib.request.urlopen(site + path)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode()

    yield from json.loads(get("/api/")[1])["routes"]
    yield from re.findall(r"^# TYPE (gamehall_\w+)", get("/metrics")[1], re.MULTILINE)
    for path in ("/", "/healthz", "/ws/lobby", "/ws/arena", "/ws/poker"):
        if get(path)[0] != 404:
            yield path


def course_routes():
    """A site lists its routes nowhere, so a test has to ask it for each of these."""
    from gamehall.course.site.app import ROUTES

    return [f"{method} {path.replace(':int', '')}" for method, path, *_ in ROUTES]


def columns_of(name, text):
    return [f"{name}: {column}" for column in next(csv.reader(text.splitlines()))]


def keys_of(name, text):
    """The keys of a JSON document, or of JSON lines, each with the path that leads to it."""
    try:
        documents = [json.loads(text)]
    except ValueError:
        documents = [json.loads(line) for line in text.splitlines()]
    paths = [path for document in documents for path in _paths_in(document, "")]
    assert paths, f"{name} printed no keys"
    return [f"{name}: {path}" for path in paths]


def _paths_in(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from _paths_in(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _paths_in(inner, f"{path}[]")


def _json_of(name, *arguments, **options):
    program, command = name.split()[:2]
    return keys_of(name, run(program, command, "--json", *arguments, **options).stdout)


@contextlib.contextmanager
def _temporary_folder():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def csv_columns():
    with _temporary_folder() as folder:
        for game in GAMES:
            records = shutil.copy(FIXTURES / f"{game}-format-1.db", folder)
            exported = run(game, "export", "--db", records, "--format", "csv")
            yield from columns_of(f"{game} export", exported.stdout)
        bots = write_class(folder / "bots", a="exit()", b="exit()")
        yield from columns_of("arena check", run("arena", "check", bots, *UNSANDBOXED).stdout)
        for format_ in ("round-robin", "swiss", "knockout", "gauntlet", "adaptive"):
            out = folder / format_
            tournament(bots, out, *UNSANDBOXED, "--format", format_)
            for sheet in ("standings.csv", "matches.csv"):
                yield from columns_of(f"{format_} {sheet}", (out / sheet).read_text())


def records_output():
    """What the commands print that read a server's records."""
    with _temporary_folder() as folder:
        arena = ("--db", shutil.copy(FIXTURES / "arena-format-1.db", folder))
        yield from _json_of("arena history", *arena)
        yield from _json_of("arena replay", 1, *arena)
        yield from _json_of("arena analyze", 1, "--nodes", 100, *arena)
        poker = ("--db", shutil.copy(FIXTURES / "poker-format-1.db", folder))
        for command in ("history", "standings", "audit"):
            yield from _json_of(f"poker {command}", *poker)


def live_output():
    """What `watch` prints of one match and of one game, and what a poker bot says of its game."""
    servers = {"arena": ("--size", 4, "--opponent", "random"), "poker": ()}
    for game, flags in servers.items():
        with (
            start(game, "serve", "--port", 0, "--web", 0, "--db", ":memory:", *flags) as server,
            start(game, "watch", server.port("web"), "--json") as watcher,
        ):
            wait_until(lambda: watcher.stdout, "the first event")
            player = ("--port", server.port(game), "--level", "random")
            if game == "arena":
                run("arena", "bot", *player)
            else:
                player += ("--room", "one", "--games", 1)
                with start("poker", "bot", *player):
                    yield from _json_of("poker bot", *player)
            server.stop()
            watcher.wait()
        for line in watcher.stdout:
            yield from keys_of(f"{game} watch {json.loads(line)['type']}", line)


def arena_output():
    """What the commands print and write that run students' bots."""
    with _temporary_folder() as folder:
        bots = write_class(folder / "bots", a="", b="exit()")
        yield from _json_of("arena check of one", bots / "b", *UNSANDBOXED)
        idle_bots = write_class(folder / "idle", a="exit()", b="exit()")
        yield from _json_of("arena check of a class", idle_bots, *UNSANDBOXED)
        yield from _json_of("arena duel", bots / "a", "random", "--rounds", 2, *QUICK, *UNSANDBOXED)
        playing = (bots, "--out", folder / "out", *QUICK, *UNSANDBOXED)
        yield from _json_of("arena tournament --dry-run", *playing, "--dry-run")
        yield from _json_of("arena tournament", *playing)
        yield from _json_of("arena grade --dry-run", bots, "--dry-run")
        yield from _json_of("arena grade of one", bots / "b", *ARENA_FLAGS)
        out = shutil.copytree(STORED / "graded", folder / "graded")
        rubric = ("--rubric", STORED / "rubric.toml")
        yield from _class_grading("arena", out, STORED / "bots", *ARENA_FLAGS, *rubric)


def poker_output():
    """What the commands print and write that run students' servers and clients."""
    with _temporary_folder() as folder:
        programs = write_files(folder / "class", {"a/server.py": "exit()", "b/server.py": "exit()"})
        yield from columns_of("poker check", run("poker", "check", programs, *POKER_FLAGS).stdout)
        yield from _json_of("poker check of a class", programs, *POKER_FLAGS)
        yield from _json_of("poker check of one", programs / "a", *POKER_FLAGS)
        yield from _json_of("poker check --client", programs / "a", "--client", *POKER_FLAGS)
        yield from _json_of("poker grade of one", programs / "a", *POKER_FLAGS)
        out = shutil.copytree(STORED / "poker-graded", folder / "graded")
        yield from _class_grading("poker", out, STORED / "poker-class", *POKER_FLAGS)


def _class_grading(game, out, *arguments):
    """`out` has all results already, so this only writes the sheets again."""
    sheets = ("grades.csv", "similarity.csv", "corrections.csv")
    for sheet in sheets:
        (out / sheet).unlink()
    yield from _json_of(f"{game} grade of a class", *arguments, "--out", out)
    for sheet in sheets:
        yield from columns_of(f"{game} {sheet}", (out / sheet).read_text(encoding="utf-8"))


def course_output():
    """What `gamehall` prints and writes, and what a course's API answers."""
    tokens = json.loads((STORED / "course.json").read_text(encoding="utf-8"))["tokens"]
    with _temporary_folder() as folder:
        run("gamehall", "init", folder / "new")
        written = tomllib.loads((folder / "new" / "course.toml").read_text(encoding="utf-8"))
        yield from (f"course.toml: {path}" for path in _paths_in(written, ""))
        write_files(folder, {"class.csv": "name,email\nAnn,ann@example.org\n", "bot.py": bot("a")})
        links = run("gamehall", "enrol", folder / "new", folder / "class.csv").stdout
        yield from columns_of("gamehall enrol", links)

        with visitors_of(shutil.copytree(STORED / "course", folder / "course"), tokens) as people:
            anna = people["anna"]
            for path in ("/healthz", "/api/assignments/arena/ladder", "/api/submissions/999"):
                yield from keys_of(f"GET {path}", anna.get(path).text)
            # This upload has failed its check, so it has findings.
            yield from keys_of("GET /api/submissions/3", anna.get("/api/submissions/3").text)
            yield from keys_of("POST /api/assignments", anna.upload("exit()", to="poker").text)
            link = f"http://localhost:{anna.port}/sign-in/{tokens['anna']}"
            handing_in = ("poker", folder / "bot.py", "--link", link, "--no-wait")
            home = {"XDG_CONFIG_HOME": str(folder)}  # The command remembers the link there.
            yield from _json_of("gamehall submit", *handing_in, env=home)


PARTS = {
    part.__name__: part
    for part in (
        commands,
        exported_names,
        routes,
        csv_columns,
        records_output,
        live_output,
        arena_output,
        poker_output,
        course_output,
    )
}

if __name__ == "__main__":
    found = PARTS | {"course_routes": course_routes}
    print(json.dumps({name: sorted(set(part())) for name, part in found.items()}, indent=0))
