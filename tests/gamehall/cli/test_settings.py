import json
from typing import Annotated, Literal

import click
import pytest
from click.testing import CliRunner
from msgspec import Struct, structs

from gamehall.cli.options import settings_options
from gamehall.cli.sources import add_sources
from gamehall.settings import Count, Seconds, about
from tests.support.commands import run

pytestmark = pytest.mark.portable


class Settings(Struct, frozen=True):
    rounds: Annotated[Count, about("")] = 2
    move_time: Annotated[Seconds, about("")] = 1.0
    no_clock: Annotated[bool, about("")] = False
    level: Annotated[Literal["low", "high"] | None, about("")] = None
    origin: Annotated[tuple[str, ...], about("")] = ()


@pytest.fixture
def invoke(tmp_path):
    @click.command()
    @settings_options("settings", Settings)
    def serve(settings):
        click.echo(json.dumps(structs.asdict(settings)))

    add_sources(serve, variable_prefix="GAME")
    sibling = click.Command("other", params=[click.Option(["--limit"])])

    def invoke(content, *flags, **env):
        (tmp_path / "s.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        arguments = ["serve", "--config", str(tmp_path / "s.toml"), *flags]
        return CliRunner().invoke(click.Group(commands=[serve, sibling]), arguments, env=env)

    return invoke


def test_flags_beat_variables_which_beat_the_file(invoke):
    file = 'rounds = 3\nmove_time = 3\nno-clock = true\norigin = ["a", "b"]\nlimit = 1'
    result = invoke(file, "--rounds", "5", GAME_ROUNDS="4", GAME_MOVE_TIME="0.5")
    expected = {
        "rounds": 5,
        "move_time": 0.5,
        "no_clock": True,
        "level": None,
        "origin": ["a", "b"],
    }
    assert json.loads(result.stdout) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_saved_by_a_windows_editor_reads_the_same(invoke, encoding):
    assert json.loads(invoke("# ő\r\nrounds = 3\r\n".encode(encoding)).stdout)["rounds"] == 3


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("rouns = 3", "Did you mean 'rounds'?"),
        ("rounds = 2.5", "'rounds': '2.5' is not a valid whole number"),
        ("rounds = true", "'rounds'"),
        ("rounds = 0", "'rounds': 0 is not in the range"),
        ("rounds = [1]", "takes a number"),
        ("move-time = nan", "not a number of seconds"),
        ("no-clock = 7", "'no-clock'"),
        ("move-time = 1\nmove_time = 2", "set twice"),
        ("[serve]\nrounds = 1", "without a heading"),
        ("level = high", "not valid TOML"),
        (bytes(range(32)), "not text"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * (2**20 + 1), "larger than"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_file_is_wrong_usage_with_its_cause(invoke, content, reason):
    result = invoke(content)
    assert result.exit_code == 2 and "s.toml" in result.stderr and reason in result.stderr


def test_bad_variable_is_named():
    result = run("arena", "serve", env={"ARENA_SIZE": "big"})
    assert result.returncode == 2 and "ARENA_SIZE" in result.stderr


def test_missing_file_is_named():
    result = run("poker", "serve", "--config", "absent.toml")
    assert result.returncode == 2 and "absent.toml: no such file" in result.stderr
