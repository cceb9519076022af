"""The results as rows: for `standings.csv`, `matches.csv`, JSON and the terminal."""

from collections.abc import Iterator
from pathlib import Path

from arena.tournament.outcomes import FAULT_COLUMNS
from arena.tournament.standings import RANKED_BY, Standing, Table
from shared.cli.output import print_json, print_table
from shared.text import printable

MATCH_COLUMNS = (
    *("match", "stage", "player1", "player2", "winner", "result"),
    *("points1", "points2", "rounds1", "rounds2", "faults1", "faults2"),
)
_IN_EVERY_TABLE = ("points", "rounds_won", "fault_count")


def plain(number: float) -> float:
    """3 rather than 3.0."""
    return int(number) if number == int(number) else round(number, 4)


def tie_breaks(table: Table) -> list[str]:
    """The figures behind the ranks that need columns of their own."""
    return [name for name in RANKED_BY[table.plan.format] if name not in _IN_EVERY_TABLE]


def standing_rows(table: Table) -> list[dict[str, object]]:
    submissions = {bot.name: bot.submission for bot in table.plan.bots}
    return [
        _standing_row(row, tie_breaks(table)) | {"submission": submissions[row.name]}
        for row in table.standings
    ]


def _standing_row(row: Standing, extra: list[str]) -> dict[str, object]:
    return {
        "rank": row.rank,
        "name": row.name,
        "points": plain(row.points),
        "matches": len(row.matches),
        **dict(zip(("wins", "draws", "losses"), row.record, strict=True)),
        "byes": row.byes,
        "rounds_won": row.rounds_won,
        "rounds_lost": row.rounds_lost,
        **dict(zip(("elo", "elo_low", "elo_high"), map(round, row.rating), strict=True)),
        "faults": row.fault_count,
        **{f"faults_{kind}": row.faults[kind] for kind in FAULT_COLUMNS},
        **{name: plain(getattr(row, name)) for name in extra},
    }


def match_rows(table: Table) -> Iterator[tuple[object, ...]]:
    for pairing, outcome in table.matches:
        yield (
            *(pairing.id, pairing.stage, *pairing.players, outcome.winner or "", outcome.result),
            *(plain(outcome.points(side)) for side in (0, 1)),
            *outcome.score,
            *(" ".join(sorted(outcome.faults_of(side))) for side in (0, 1)),
        )


def print_standings(table: Table, out: Path, *, as_json: bool) -> None:
    report = out / "report" / "index.html"
    if as_json:
        facts = {
            "format": table.plan.format,
            "seed": table.plan.seed,
            "report": printable(str(report)),
        }
        print_json({**facts, "matches": len(table.matches), "standings": standing_rows(table)})
        return
    print_table(
        ("Rank", "Bot", "Points", "W-D-L", "Rounds", "Faults", "Elo", "95% interval"),
        [
            (
                *(row.rank, row.name, row.points, "-".join(map(str, row.record))),
                *(f"{row.rounds_won}-{row.rounds_lost}", row.fault_count, round(row.rating.elo)),
                f"{round(row.rating.low)} to {round(row.rating.high)}",
            )
            for row in table.standings
        ],
    )
    print(f"\nThe report is {report}, beside standings.csv and matches.csv.")
