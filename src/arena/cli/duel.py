"""`arena duel`"""

import secrets
import time
from typing import TYPE_CHECKING

import click
import msgspec
import structlog
import trio

from arena.bots.levels import fallback_notice
from arena.settings import BotLaunchSettings, MatchSettings
from arena.tournament.settings import PlaySettings
from gamehall.cli.options import GroupedCommand, json_option, settings_options
from gamehall.cli.output import print_json
from gamehall.lifecycle import until_signal
from gamehall.logs import logging_to_stderr
from gamehall.ranking.sprt import MAX_ELO, SequentialTest
from gamehall.settings import LogSettings

if TYPE_CHECKING:
    from arena.tournament.duel import Duel
    from gamehall.submissions.entrants import Entrant

log = structlog.get_logger()

_LOG_INTERVAL = 5.0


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
@settings_options("launch", BotLaunchSettings)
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
    from arena.tournament.display.duel_report import as_data, in_words
    from arena.tournament.duel import Duel, duellist
    from gamehall.submissions.entrants import clean_name

    test = _checked(SequentialTest(**hypotheses))
    bots = [duellist(a), duellist(b)]
    if bots[0].name == bots[1].name:
        names = (a, b) if a != b else (f"{bots[0].name} (A)", f"{bots[1].name} (B)")
        bots = [bot.renamed(clean_name(name)) for bot, name in zip(bots, names, strict=True)]
    seed = secrets.randbits(32) if match.seed is None else match.seed
    match = msgspec.structs.replace(match, rounds=rounds, seed=seed)
    duel = Duel((bots[0].name, bots[1].name), match, test)
    with logging_to_stderr(logs):
        if "strong" in (a, b) and (notice := fallback_notice(match.size)):
            log.warning("please note", hint=notice)
        trio.run(until_signal, lambda: _fight(duel, bots, launch, play))
    if as_json:
        print_json(as_data(duel))
    else:
        click.echo("\n".join(in_words(duel)))


def _checked(test: SequentialTest) -> SequentialTest:
    if not -MAX_ELO <= test.elo0 < test.elo1 <= MAX_ELO:
        raise click.UsageError(
            f"--elo0 ({test.elo0:g}) must be below --elo1 ({test.elo1:g}), "
            f"and both between -{MAX_ELO} and {MAX_ELO}."
        )
    if not (1e-12 <= test.alpha < 0.5 and 1e-12 <= test.beta < 0.5):
        raise click.UsageError("--alpha and --beta must lie above 0 and below 0.5, such as 0.05.")
    return test


async def _fight(
    duel: "Duel", bots: "list[Entrant]", launch: BotLaunchSettings, play: PlaySettings
) -> None:
    from arena.tournament.display.duel_report import elo_text
    from arena.tournament.local_runner import open_local_runner
    from gamehall.cli.progress import progress_bar
    from gamehall.launch.cores import default_jobs

    jobs, next_line = play.jobs or default_jobs(), 0.0

    def report() -> None:
        nonlocal next_line
        if show is not None:
            words = f"Elo {elo_text(duel)}, LLR {duel.test.llr(duel.pairs):.2f}"
            show(duel.rounds, duel.settings.rounds, words)
        elif time.monotonic() >= next_line:
            next_line = time.monotonic() + _LOG_INTERVAL
            log.info("progress", rounds=duel.rounds, score=duel.score, elo=elo_text(duel))

    if all(bot.level for bot in bots):  # Nothing is started, so neither sandbox nor port is needed.
        launch = BotLaunchSettings(sandbox="none", port=0)
    async with open_local_runner(launch) as runner:
        await runner.prepare(bots, jobs)
        with progress_bar("rounds at most") as show:
            await duel.play(runner, jobs=jobs, nodes=play.nodes, on_pair=report)
