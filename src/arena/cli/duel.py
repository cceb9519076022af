"""`arena duel`"""

import click

from arena.settings import BotLaunchSettings, MatchSettings
from gamehall.cli.options import GroupedCommand, json_option, settings_options
from gamehall.contest.settings import PlaySettings
from gamehall.launch.settings import FOR_GRADES
from gamehall.logs import logging_to_stderr
from gamehall.settings import LogSettings


@click.command(cls=GroupedCommand, common="--rounds --jobs --elo0 --elo1 --json")
@click.argument("a")
@click.argument("b")
@click.option(
    "--rounds",
    type=click.IntRange(2, 10**15),
    default=2000,
    show_default=True,
    metavar="N",
    help="The most rounds to play, in pairs.",
)
@click.option("--elo0", default=0.0, show_default=True, help="A's lead if it is no better (H0).")
@click.option("--elo1", default=30.0, show_default=True, help="A's lead if it is better (H1).")
@click.option("--alpha", default=0.05, show_default=True, help="The risk of a false H1.")
@click.option("--beta", default=0.05, show_default=True, help="The risk of a false H0.")
@settings_options("play", PlaySettings)
@settings_options("match", MatchSettings, without=["rounds"], openings="random")
@settings_options("launch", BotLaunchSettings, without=FOR_GRADES)
@settings_options("logs", LogSettings)
@json_option
def command(
    a: str,
    b: str,
    rounds: int,
    play: PlaySettings,
    match: MatchSettings,
    launch: BotLaunchSettings,
    logs: LogSettings,
    as_json: bool,
    **hypotheses: float,
) -> None:
    """Find out whether A is stronger than B.

    Each is a bot's folder or zip file, a command in quotes, or a level: random, greedy, search or
    strong. Ctrl-C stops early and prints what is known.
    """
    from arena.tournament.game import Isola
    from gamehall.cli.duels import run_duel, sequential_test

    game, test = Isola(match, launch, play.nodes), sequential_test(**hypotheses)
    with logging_to_stderr(logs):
        run_duel(game, a, b, test, most_rounds=rounds, jobs=play.jobs, as_json=as_json)
