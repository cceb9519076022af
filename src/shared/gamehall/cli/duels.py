"""What a game's `duel` command does."""

import difflib
import os
import secrets
import shutil
import time
from pathlib import Path

import click
import structlog
import trio
from msgspec.structs import replace

from gamehall.cli.duel_report import as_data, elo_text, in_words
from gamehall.cli.output import print_json
from gamehall.contest.builds import Builds, warn_of_risks
from gamehall.contest.duel import Duel
from gamehall.contest.game import Game
from gamehall.contest.local_pool import open_local_pool
from gamehall.contest.player import MatchPlayer
from gamehall.launch.cores import default_jobs
from gamehall.launch.launcher import open_launcher
from gamehall.lifecycle import until_signal
from gamehall.progress import Show, progress_bar
from gamehall.ranking.sprt import MAX_ELO, SequentialTest
from gamehall.submissions.archives import is_archive
from gamehall.submissions.commands import parse_command
from gamehall.submissions.entrants import (
    Entrant,
    built_in,
    clean_name,
    entrant_at,
    entrant_for_command,
    entrant_for_file,
)
from gamehall.text import printable

log = structlog.get_logger()

_LOG_INTERVAL = 5.0  # Seconds between two lines of progress, where there is no terminal.


def run_duel(
    game: Game,
    a: str,
    b: str,
    test: SequentialTest,
    *,
    most_rounds: int,
    jobs: int | None,
    as_json: bool,
) -> None:
    first, second = _duellist(game, a), _duellist(game, b)
    if first.name == second.name and a != b:
        first, second = first.renamed(clean_name(a)), second.renamed(clean_name(b))
    elif first.name == second.name:
        first, second = first.renamed(f"{first.name} (A)"), second.renamed(f"{second.name} (B)")
    for level in {first.level, second.level}:
        if level is not None and (notice := game.require_level(level)):
            log.warning("please note", hint=notice)
    seed = secrets.randbits(32) if game.match.seed is None else game.match.seed
    duel = Duel(game, (first, second), test, most_rounds=most_rounds, seed=seed)
    trio.run(until_signal, lambda: _play(duel, jobs or default_jobs()))
    if as_json:
        print_json(as_data(duel))
    else:
        click.echo("\n".join(in_words(duel)))


def sequential_test(*, elo0: float, elo1: float, alpha: float, beta: float) -> SequentialTest:
    """The test that these flags ask for, if there is one."""
    if not -MAX_ELO <= elo0 < elo1 <= MAX_ELO:
        raise click.UsageError(
            f"--elo0 ({elo0:g}) must be below --elo1 ({elo1:g}), "
            f"and both between -{MAX_ELO} and {MAX_ELO}."
        )
    if not (1e-12 <= alpha < 0.5 and 1e-12 <= beta < 0.5):
        raise click.UsageError("--alpha and --beta must lie above 0 and below 0.5, such as 0.05.")
    return SequentialTest(elo0, elo1, alpha, beta)


def _duellist(game: Game, text: str) -> Entrant:
    """A level, a folder or zip file, a program, or a command. `./greedy` is a folder."""
    levels = list(game.facts.levels)
    if text in levels:
        return built_in(text)
    if text and os.path.exists(text):  # noqa: PTH110 - unlike Path's, it takes any text.
        return program_at(Path(text))
    close = difflib.get_close_matches(text, levels, n=1, cutoff=0.8)
    if close and text.isalpha() and not shutil.which(text):
        raise click.UsageError(f"There is no bot '{printable(text)}'. Did you mean {close[0]}?")
    try:
        words = parse_command(text)
    except ValueError as error:
        raise click.UsageError(f"{printable(text)} is no command: {str(error).lower()}.") from None
    if not words:
        raise click.UsageError(f"A bot is a folder, a command, or one of {', '.join(levels)}.")
    return entrant_for_command(words, name=text)


def program_at(path: Path) -> Entrant:
    if path.is_dir() or is_archive(path.name):
        return entrant_at(path).unpinned()
    return entrant_for_file(path)


async def _play(duel: Duel, jobs: int) -> None:
    launch = duel.game.launch
    if all(entrant.level for entrant in duel.entrants):
        launch = replace(launch, sandbox="none", port=0)  # No program is started at all.
    async with open_launcher(launch) as launcher:
        warn_of_risks(launcher, jobs)
        builds = Builds(launcher, trio.CapacityLimiter(jobs))
        async with open_local_pool(duel.game, builds, jobs) as pool:
            with progress_bar("rounds at most") as show:
                await duel.play(MatchPlayer(pool), _DuelProgress(duel, show).update)


class _DuelProgress:
    """A bar on a terminal, and a log line now and then anywhere else."""

    def __init__(self, duel: Duel, show: Show | None) -> None:
        self._duel = duel
        self._show = show
        self._next_line = 0.0

    def update(self) -> None:
        duel, series = self._duel, self._duel.series
        if self._show is not None:
            words = f"Elo {elo_text(duel)}, LLR {duel.test.llr(series.counts):.2f}"
            self._show(duel.rounds, duel.most_rounds, words)
        elif time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + _LOG_INTERVAL
            score = [series.won, series.lost]
            log.info("progress", rounds=duel.rounds, score=score, elo=elo_text(duel))
