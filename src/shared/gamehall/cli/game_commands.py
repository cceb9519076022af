"""The commands `check`, `duel`, `tournament` and `grade`, for any game with matches.

This module is light, so that `--help` stays quick. A command imports its body when it runs.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click
from msgspec import Struct

from gamehall.cli.grade_options import COMMON, GradeSettings
from gamehall.cli.options import GroupedCommand, Handler, json_option, only, settings_options
from gamehall.contest.settings import (
    ClusterSettings,
    GradingPlaySettings,
    LiveSettings,
    PlaySettings,
    TournamentSettings,
)
from gamehall.launch.settings import FOR_GRADES, LaunchSettings
from gamehall.logs import logging_to_stderr
from gamehall.settings import LogSettings

if TYPE_CHECKING:
    from gamehall.contest.game import Game
    from gamehall.contest.tournament.tournament import LiveBoards
    from gamehall.grading.bot_exercise import BotExercise
    from gamehall.storage.database import Database


class GameKind(NamedTuple):
    """What these commands need to know of a game before its flags are read."""

    match: type[Struct]
    launch: type[LaunchSettings]
    levels: Sequence[str]
    keyword: str  # No source that speaks its protocol is without this word.
    for_checks: Collection[str]  # The match settings that its checker heeds.
    # Both take the match settings and the launch settings first.
    make_game: "Callable[[Any, Any, int | None], Game]"
    make_exercise: "Callable[[Any, Any, GradingPlaySettings], BotExercise]"
    live_boards: "Callable[[Any, Database], LiveBoards] | None" = None  # It takes the game.
    common: str = ""  # Its own flags among the common ones of each command.
    unused: Collection[str] = ()  # The launch settings that mean nothing to it.

    def launch_options(self, without: Collection[str]) -> Callable[[Handler], Handler]:
        return settings_options("launch", self.launch, without=[*without, *self.unused])


def check_command(kind: GameKind, example: str) -> click.Command:
    """`example` is a whole command line that checks a command."""

    @click.command(cls=GroupedCommand, common=f"{kind.common} --strict --json --jobs")
    @click.argument("bot", nargs=-1, required=True, metavar="FOLDER | BOTS | -- COMMAND...")
    @click.option("--strict", is_flag=True, help="Count warnings as faults.")
    @json_option
    @click.option(
        "--jobs",
        type=click.IntRange(1, 10_000),
        metavar="N",
        help="Matches at once; by default one a core.",
    )
    @only("match", kind.match, kind.for_checks)
    @kind.launch_options(without=FOR_GRADES)
    def command(
        bot: tuple[str, ...],
        strict: bool,
        as_json: bool,
        jobs: int | None,
        match: Struct,
        launch: LaunchSettings,
    ) -> None:
        """Find out what is wrong with a bot: a folder, an archive, or a command after --.

        For a whole class, which is a folder, a download or a roster, it prints one CSV row per
        bot. The exit status is 1 if a scenario failed.
        """
        from gamehall.cli.checking import run_checks

        game = kind.make_game(match, launch, None)
        with logging_to_stderr(LogSettings()):
            run_checks(game, bot, kind.keyword, example, strict=strict, jobs=jobs, as_json=as_json)

    return command


def duel_command(kind: GameKind) -> click.Command:
    *weaker, strongest = kind.levels
    about = f"""Find out whether A is stronger than B.

    Each is a bot's folder or zip file, a command in quotes, or a level: {", ".join(weaker)} or
    {strongest}. Ctrl-C stops early and prints what is known.
    """
    common = f"{kind.common} --rounds --jobs --elo0 --elo1 --json"

    @click.command(cls=GroupedCommand, common=common, help=about)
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
    @click.option(
        "--elo0", default=0.0, show_default=True, help="A's lead if it is no better (H0)."
    )
    @click.option("--elo1", default=30.0, show_default=True, help="A's lead if it is better (H1).")
    @click.option("--alpha", default=0.05, show_default=True, help="The risk of a false H1.")
    @click.option("--beta", default=0.05, show_default=True, help="The risk of a false H0.")
    @settings_options("play", PlaySettings)
    @settings_options("match", kind.match, without=["rounds"], openings="random")
    @kind.launch_options(without=FOR_GRADES)
    @settings_options("logs", LogSettings)
    @json_option
    def command(
        a: str,
        b: str,
        rounds: int,
        play: PlaySettings,
        match: Struct,
        launch: LaunchSettings,
        logs: LogSettings,
        as_json: bool,
        **hypotheses: float,
    ) -> None:
        from gamehall.cli.duels import run_duel, sequential_test

        game, test = kind.make_game(match, launch, play.nodes), sequential_test(**hypotheses)
        with logging_to_stderr(logs):
            run_duel(game, a, b, test, most_rounds=rounds, jobs=play.jobs, as_json=as_json)

    return command


def tournament_command(kind: GameKind) -> click.Command:
    common = f"{kind.common} --out --dry-run --format --with --web --jobs --redo"

    @click.command(cls=GroupedCommand, common=common)
    @click.argument("bots", type=click.Path(path_type=Path))
    @click.option(
        "--out",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="Folder for the results. The same command resumes what is there.",
    )
    @click.option(
        "--with",
        "levels",
        type=click.Choice(kind.levels),
        multiple=True,
        help="Add a built-in bot.",
    )
    @click.option(
        "--dry-run", is_flag=True, help="Show the bots, the matches and the time; play none."
    )
    @settings_options("tournament", TournamentSettings)
    @settings_options("play", PlaySettings)
    @settings_options("match", kind.match, openings="random")
    @kind.launch_options(without=FOR_GRADES)
    @settings_options("cluster", ClusterSettings)
    @settings_options("web", LiveSettings)
    @settings_options("logs", LogSettings)
    @json_option
    def command(
        bots: Path,
        out: Path | None,
        levels: tuple[str, ...],
        dry_run: bool,
        tournament: TournamentSettings,
        play: PlaySettings,
        match: Struct,
        launch: LaunchSettings,
        cluster: ClusterSettings,
        web: LiveSettings,
        logs: LogSettings,
        as_json: bool,
    ) -> None:
        """Rank the bots in BOTS: a folder, a learning platform's download, or a roster."""
        from gamehall.cli.tournaments import run_tournament

        game = kind.make_game(match, launch, play.nodes)
        with logging_to_stderr(logs):
            run_tournament(
                game,
                bots,
                out,
                levels=levels,
                settings=tournament,
                jobs=play.jobs,
                cluster=cluster,
                web=web,
                live_boards=None if kind.live_boards is None else partial(kind.live_boards, game),
                dry_run=dry_run,
                as_json=as_json,
            )

    return command


def grade_command(kind: GameKind) -> click.Command:
    @click.command(cls=GroupedCommand, common=f"{kind.common} {COMMON}")
    @click.argument("path", type=click.Path(exists=True, path_type=Path), required=False)
    @settings_options("grading", GradeSettings)
    @settings_options("play", GradingPlaySettings)
    @settings_options("match", kind.match, without=["rounds", "openings", "no_clock"], seed=0)
    @kind.launch_options(without=["graded"])
    @settings_options("logs", LogSettings)
    @json_option
    def command(
        path: Path | None,
        grading: GradeSettings,
        play: GradingPlaySettings,
        match: Struct,
        launch: LaunchSettings,
        logs: LogSettings,
        as_json: bool,
    ) -> None:
        """Grade the class in PATH: a learning platform's download, a folder or a roster.

        For one bot, it shows the parts that need no class.
        """
        from gamehall.cli.grading import run_grading

        with logging_to_stderr(logs):
            exercise = kind.make_exercise(match, launch, play)
            run_grading(exercise, path, grading, fetch=launch.fetch, as_json=as_json)

    return command
