"""The results as rows: for `standings.csv`, `matches.csv`, JSON, pages and the terminal."""

import re
from collections.abc import Iterator

from gamehall.contest.game import GameFacts
from gamehall.contest.tournament.plan import Plan
from gamehall.ranking.standings import RANKED_BY, Ranking, Standing
from gamehall.submissions.entrants import clean_name
from gamehall.tables import read_sheet, records_of

MATCH_COLUMNS = (
    "match",
    "stage",
    "player1",
    "player2",
    "winner",
    "result",
    "points1",
    "points2",
    "rounds1",
    "rounds2",
    "faults1",
    "faults2",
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


def table_data(facts: GameFacts, table: Ranking, plan: Plan) -> dict[str, object]:
    """What `static/tables.js` draws."""
    index = {row.name: number for number, row in enumerate(table.standings)}
    return {
        "game": facts.name,
        "done": len(table.matches),
        "against": [index[name] for name in plan.against],
        "tie_breaks": {name: label(name) for name in tie_breaks(table)},
        "standings": standing_rows(facts, table, plan),
        "meetings": [
            [
                (index[each.opponent], each.pairing.id, each.points, *each.score)
                for each in row.matches
            ]
            for row in table.standings
        ],
    }


def standing_rows(facts: GameFacts, table: Ranking, plan: Plan) -> list[dict[str, object]]:
    submissions = {bot.name: bot.submission for bot in plan.bots}
    return [
        _standing_row(facts, row, tie_breaks(table)) | {"submission": submissions[row.name]}
        for row in table.standings
    ]


def _standing_row(facts: GameFacts, row: Standing, tie_breaks: list[str]) -> dict[str, object]:
    wins, draws, losses = row.record
    values: dict[str, object] = {
        "rank": row.rank,
        "name": row.name,
        "points": plain(row.points),
        "matches": len(row.matches),
        "wins": wins,
        "draws": draws,
        "losses": losses,
        "byes": row.byes,
        "rounds_won": row.rounds_won,
        "rounds_lost": row.rounds_lost,
        "elo": round(row.rating.elo),
        "elo_low": round(row.rating.low),
        "elo_high": round(row.rating.high),
        "faults": row.fault_count,
    }
    if facts.has_draws:
        values["rounds_drawn"] = row.rounds_drawn
    for column in facts.fault_columns:
        values[f"faults_{column}"] = row.faults[column]
    for name in tie_breaks:
        values[name] = plain(getattr(row, name))
    return values


def match_rows(table: Ranking) -> Iterator[tuple[object, ...]]:
    """In the order of `MATCH_COLUMNS`."""
    for pairing, outcome in table.matches:
        yield (
            pairing.id,
            pairing.stage,
            pairing.players[0],
            pairing.players[1],
            outcome.winner or "",
            outcome.result,
            plain(outcome.points(0)),
            plain(outcome.points(1)),
            outcome.score[0],
            outcome.score[1],
            " ".join(sorted(outcome.faults_of(0))),
            " ".join(sorted(outcome.faults_of(1))),
        )


def parse_ranks(data: bytes) -> list[str]:
    """The names in a `standings.csv`, the best first. Raises ValueError."""
    sheet = read_sheet(data, lambda titles: {"rank", "name"} <= set(titles), "'rank' and 'name'")
    ranks: dict[str, int] = {}
    for line, row in records_of(sheet):
        # A name that begins like a formula has been given a ' before it.
        name = re.sub(r"^'(?=[-=+@])", "", clean_name(row.get("name", "")))
        rank = re.fullmatch(r"(\d{1,9})([.,]0*)?", row.get("rank", ""))
        if not name or rank is None or name in ranks:
            raise ValueError(f"line {line} needs a whole number as its rank, and a new name.")
        ranks[name] = int(rank[1])
    if not ranks:
        raise ValueError("it ranks nobody.")
    return sorted(ranks, key=lambda name: ranks[name])
