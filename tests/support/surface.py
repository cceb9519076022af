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
import urllib.request
from pathlib import Path

import click

from tests.support.commands import run, start
from tests.support.tournament import UNSANDBOXED, tournament, write_class

FIXTURES = Path(__file__).parents[1] / "fixtures"
GAMES = ("arena", "poker")


def commands():
    for game in GAMES:
        program = importlib.import_module(f"{game}.cli").main
        context = click.Context(program)
        for name in program.list_commands(context):
            yield f"{game} {name}"
            for option in program.get_command(context, name).params:
                for flag in option.opts if isinstance(option, click.Option) else ():
                    yield f"{game} {name} {flag} ${option.envvar}"
                    for choice in getattr(option.type, "choices", ()):
                        yield f"{game} {name} {flag} {choice}"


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


def csv_columns():
    def columns(name, text):
        return [f"{name}: {column}" for column in next(csv.reader(text.splitlines()))]

    with tempfile.TemporaryDirectory() as folder:
        for game in GAMES:
            records = shutil.copy(FIXTURES / f"{game}-format-1.db", folder)
            exported = run(game, "export", "--db", records, "--format", "csv")
            yield from columns(f"{game} export", exported.stdout)
        bots = write_class(Path(folder, "bots"), a="exit()", b="exit()")
        yield from columns("arena check", run("arena", "check", bots, *UNSANDBOXED).stdout)
        for format_ in ("round-robin", "swiss", "knockout", "gauntlet"):
            tournament(bots, out := Path(folder, format_), *UNSANDBOXED, "--format", format_)
            for sheet in ("standings.csv", "matches.csv"):
                yield from columns(f"{format_} {sheet}", (out / sheet).read_text())


PARTS = {part.__name__: part for part in (commands, exported_names, routes, csv_columns)}

if __name__ == "__main__":
    print(json.dumps({name: sorted(set(part())) for name, part in PARTS.items()}, indent=0))
