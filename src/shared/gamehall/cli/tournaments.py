"""What a game's `tournament` command does."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click
import structlog
import trio

from gamehall.cli.output import print_json, print_table
from gamehall.cli.sources import read_file
from gamehall.cli.tournament_preview import show_dry_run
from gamehall.contest.game import Game
from gamehall.contest.settings import ClusterSettings, LiveSettings, TournamentSettings
from gamehall.contest.tournament.plan import Plan
from gamehall.contest.tournament.preparation import TournamentOptions, gather_field
from gamehall.contest.tournament.report.sheets import parse_ranks, standing_rows
from gamehall.contest.tournament.tournament import LiveBoards, Tournament
from gamehall.errors import GamehallError
from gamehall.ranking.standings import Ranking
from gamehall.storage.database import Database
from gamehall.submissions.classes import unpacked
from gamehall.text import printable

log = structlog.get_logger()


def run_tournament(
    game: Game,
    bots: Path,
    out: Path | None,
    *,
    levels: Sequence[str],
    settings: TournamentSettings,
    jobs: int | None,
    cluster: ClusterSettings,
    web: LiveSettings,
    live_boards: Callable[[Database], LiveBoards] | None = None,
    dry_run: bool,
    as_json: bool,
) -> None:
    if out is None and not dry_run:
        raise click.UsageError("Give --out DIR for the results, or --dry-run to only look.")
    with unpacked(bots) as folder:
        options = TournamentOptions(
            game=game,
            bots=folder,
            out=out,
            levels=levels,
            tournament=settings,
            jobs=jobs,
            earlier_order=_earlier_order(settings),
            download=bots,
        )
        entrants, remarks = gather_field(options)
        for remark in remarks:
            log.warning("please note", hint=remark)
        if dry_run or out is None:
            show_dry_run(options, entrants, as_json=as_json)
            return
        tournament = Tournament(options, entrants, out)
        table = trio.run(tournament.hold, cluster, web, live_boards)
    if not table.complete:
        raise GamehallError(
            f"Stopped after {len(table.matches):,} of {table.expected:,} matches. The results in "
            f"{out} are provisional; the same command resumes."
        )
    report = out / "report" / "index.html"
    if as_json:
        _print_as_json(game, table, tournament.plan, report)
    else:
        _print_standings(table, report)


def _earlier_order(settings: TournamentSettings) -> list[str]:
    """The names in the standings that seed a knockout, the best first."""
    if settings.seed_from is None:
        if settings.top:
            raise click.UsageError("--top goes with --seed-from.")
        return []
    path = Path(settings.seed_from)
    if path.is_dir():
        path /= "standings.csv"
    return read_file("--seed-from", str(path), parse_ranks)[: settings.top]


def _print_as_json(game: Game, table: Ranking, plan: Plan, report: Path) -> None:
    print_json(
        {
            "format": table.lineup.format,
            "seed": table.lineup.seed,
            "report": printable(str(report)),
            "matches": len(table.matches),
            "standings": standing_rows(game.facts, table, plan),
        }
    )


def _print_standings(table: Ranking, report: Path) -> None:
    rows = [
        (
            row.rank,
            row.name,
            row.points,
            "-".join(map(str, row.record)),
            f"{row.rounds_won}-{row.rounds_lost}",
            row.fault_count,
            round(row.rating.elo),
            f"{round(row.rating.low)} to {round(row.rating.high)}",
        )
        for row in table.standings
    ]
    print_table(("Rank", "Bot", "Points", "W-D-L", "Rounds", "Faults", "Elo", "95% interval"), rows)
    print(f"\nThe report is {report}, beside standings.csv and matches.csv.")
