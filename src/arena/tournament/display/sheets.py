"""The results as rows: for `standings.csv`, `matches.csv`, JSON, pages and the terminal."""

from collections.abc import Iterator
from pathlib import Path

from arena.tournament.plan import Plan
from arena.tournament.scoring import FAULT_COLUMNS
from gamehall.cli.output import print_json, print_table
from gamehall.ranking.standings import RANKED_BY, Ranking, Standing
from gamehall.text import printable

MATCH_COLUMNS = (
    *("match", "stage", "player1", "player2", "winner", "result"),
    *("points1", "points2", "rounds1", "rounds2", "faults1", "faults2"),
)
LABELS = {
    "elo": "rating",
    "head_to_head": "head-to-head",
    "sonneborn_berger": "Sonneborn-Berger",
    "buchholz": "Buchholz",
    "fault_count": "fewer faults",
    "share": "share of points",
    "round_share": "share of rounds",
}
_IN_EVERY_TABLE = ("points", "rounds_won", "fault_count", "elo")


def plain(number: float) -> float:
    """3 rather than 3.0."""
    return int(number) if number == int(number) else round(number, 4)


def tie_breaks(table: Ranking) -> list[str]:
    """The figures behind the ranks that need columns of their own."""
    return [name for name in RANKED_BY[table.lineup.format] if name not in _IN_EVERY_TABLE]


def label(name: str) -> str:
    return LABELS.get(name, name.replace("_", " "))


def table_data(table: Ranking, plan: Plan) -> dict[str, object]:
    """What `static/tables.js` draws."""
    index = {row.name: number for number, row in enumerate(table.standings)}
    return {
        "done": len(table.matches),
        "against": [index[name] for name in plan.against],
        "tie_breaks": {name: label(name) for name in tie_breaks(table)},
        "standings": standing_rows(table, plan),
        "meetings": [
            [
                (index[each.opponent], each.pairing.id, each.points, *each.score)
                for each in row.matches
            ]
            for row in table.standings
        ],
    }


def standing_rows(table: Ranking, plan: Plan) -> list[dict[str, object]]:
    submissions = {bot.name: bot.submission for bot in plan.bots}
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


def match_rows(table: Ranking) -> Iterator[tuple[object, ...]]:
    for pairing, outcome in table.matches:
        yield (
            *(pairing.id, pairing.stage, *pairing.players, outcome.winner or "", outcome.result),
            *(plain(outcome.points(side)) for side in (0, 1)),
            *outcome.score,
            *(" ".join(sorted(outcome.faults_of(side))) for side in (0, 1)),
        )


def print_standings(table: Ranking, plan: Plan, out: Path, *, as_json: bool) -> None:
    report = out / "report" / "index.html"
    if as_json:
        facts = {
            "format": table.lineup.format,
            "seed": table.lineup.seed,
            "report": printable(str(report)),
        }
        print_json(
            {**facts, "matches": len(table.matches), "standings": standing_rows(table, plan)}
        )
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
