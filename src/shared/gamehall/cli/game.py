"""`gamehall game new` and `gamehall game check`"""

import sys
from pathlib import Path

import click

from gamehall.cli.kits import as_argument
from gamehall.cli.options import json_option, only
from gamehall.contest.settings import GradingPlaySettings
from gamehall.errors import GamehallError
from gamehall.games.definition import read_definition
from gamehall.games.settings import OwnMatchSettings
from gamehall.logs import logging_to_stderr
from gamehall.outputs import write_text
from gamehall.settings import LogSettings

EXAMPLES = Path(__file__).parents[1] / "games" / "examples"


@click.group()
def command() -> None:
    """Write a game of your own, and find its mistakes."""


@command.command()
@click.argument("file", metavar="FILE.py", type=click.Path(path_type=Path))
@click.option(
    "--example",
    type=click.Choice(["pig", "connect-four", "isola"]),
    default="pig",
    show_default=True,
    help="The game to begin with. Pig has a die.",
)
def new(file: Path, example: str) -> None:
    """Write a small game that works, for you to change."""
    if file.suffix.lower() != ".py":
        raise click.UsageError("A game's file ends with .py, as in my_game.py.")
    if file.exists():
        raise GamehallError(f"{file} exists already. Choose another name, or remove it first.")
    write_text(file, (EXAMPLES / f"{example.replace('-', '_')}.py").read_text("utf-8"))
    argument = as_argument(str(file))
    click.echo(f"Wrote {file}. Change its rules, and then:")
    click.echo(f"  gamehall game check {argument}\n  gamehall play --game {argument}")


@command.command()
@click.argument("game")
@click.option(
    "--rounds",
    type=click.IntRange(1, 10**9),
    default=200,
    show_default=True,
    metavar="N",
    help="Random rounds to play.",
)
@click.option(
    "--levels/--no-levels", default=True, help="Also measure the levels, which takes longest."
)
@only("match", OwnMatchSettings, ["max_moves"])
@only("play", GradingPlaySettings, ["jobs", "nodes"])
@json_option
def check(
    game: str,
    rounds: int,
    levels: bool,
    match: OwnMatchSettings,
    play: GradingPlaySettings,
    as_json: bool,
) -> None:
    """Find the mistakes in GAME, which is FILE.py or openspiel:NAME.

    The exit status is 1 if a scenario failed.
    """
    import trio

    from gamehall.check.verdicts import has_faults
    from gamehall.cli.checking import CheckReport, print_verdicts
    from gamehall.cli.output import print_json
    from gamehall.games.game_checker import GameChecker
    from gamehall.lifecycle import until_signal
    from gamehall.progress import progress_bar

    definition = read_definition(game, Path())
    checker = GameChecker(definition, match, play)
    with logging_to_stderr(LogSettings(log_level="error")), progress_bar("") as bar:
        show = bar or (lambda done, total, words: None)
        is_finished = trio.run(until_signal, lambda: checker.check(rounds, show, levels=levels))
    verdicts = checker.verdicts()
    passed = not has_faults(verdicts)
    if as_json:
        print_json(CheckReport(name=definition.label, passed=passed, verdicts=verdicts))
    else:
        print_verdicts(verdicts)
    if is_finished is None:
        raise click.Abort
    sys.exit(0 if passed else 1)
