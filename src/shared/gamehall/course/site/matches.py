"""The ladder, its matches and challenges. Others are seen under their aliases alone."""

import sqlite3
from typing import NamedTuple

import msgspec
from starlette.responses import Response

from gamehall.course.ladder import ON_LADDER, PLACING_MATCHES
from gamehall.course.settings import Homework
from gamehall.course.site.visits import Visit, go_to, json_answer, whole_number
from gamehall.course.store import Refusal, Row
from gamehall.course.unpacking import Side
from gamehall.course.versions import HOUR

_PAGE = 50
_ON_SCREEN = 20
_MATCHES = """
    SELECT matches.*, one.team AS team1, two.team AS team2,
        one.number AS number1, two.number AS number2,
        coalesce((SELECT alias FROM named_teams WHERE id = one.team), side1) AS name1,
        coalesce((SELECT alias FROM named_teams WHERE id = two.team), side2) AS name2
    FROM matches
    LEFT JOIN versions AS one ON one.id = side1 LEFT JOIN versions AS two ON two.id = side2
"""


class Place(NamedTuple):
    rank: int | None  # Of a student's bot that has played.
    name: str
    elo: float | None
    margin: float
    matches: int
    team: int | None  # `None` for a level.

    @property
    def provisional(self) -> bool:
        return self.team is not None and self.matches < PLACING_MATCHES


def standings(visit: Visit, homework: Homework) -> list[Place]:
    if homework.offer.ladder is None:
        return []
    query = f"SELECT alias, elo, margin, matches, team {ON_LADDER} ORDER BY elo DESC"
    places = [
        Place(matches and rank, alias, elo, margin or 0, matches or 0, team)
        for rank, (alias, elo, margin, matches, team) in enumerate(
            visit.store.rows(query, homework.name), start=1
        )
    ]
    places += [Place(None, name, elo, 0, 0, None) for name, elo in homework.levels.items()]
    return sorted(places, key=lambda each: (each.elo is None, -(each.elo or 0)))


async def ladder(visit: Visit) -> Response:
    homework = _with_ladder(visit)
    return visit.page("ladder.html", homework=homework, places=standings(visit, homework))


async def projector(visit: Visit) -> Response:
    homework = _with_ladder(visit)
    places = [each for each in standings(visit, homework) if each.elo is not None]
    query = f"{_MATCHES} WHERE matches.assignment = ? AND rated ORDER BY matches.id DESC LIMIT 8"
    latest = visit.store.rows(query, homework.name)
    return visit.page(
        "projector.html", homework=homework, places=places[:_ON_SCREEN], latest=latest
    )


async def ladder_data(visit: Visit) -> Response:
    """Levels are apart from the standings."""
    rows = [
        {"rank": each.rank, "name": each.name, "matches": each.matches}
        | {"elo": round(each.elo), "elo_low": round(each.elo - each.margin)}
        | {"elo_high": round(each.elo + each.margin), "provisional": each.provisional}
        | {"own": each.team == visit.team}
        for each in standings(visit, visit.homework)
        if each.team is not None and each.elo is not None
    ]
    return json_answer({"standings": rows, "levels": visit.homework.levels})


async def listing(visit: Visit) -> Response:
    asked = visit.request.query_params
    team = whole_number(asked["team"]) if visit.is_staff and "team" in asked else visit.team
    found = of_team(visit, team, limit=_PAGE, before=whole_number(asked.get("before", "0")))
    more = found[-1]["id"] if len(found) == _PAGE else None
    return visit.page(
        "matches.html", homework=_with_ladder(visit), matches=found, team=team, more=more
    )


def of_team(visit: Visit, team: int, *, limit: int, before: int = 0) -> list[Row]:
    return visit.store.rows(
        f"""WITH own AS (SELECT id FROM versions WHERE team = ?1 AND assignment = ?2)
        {_MATCHES} WHERE matches.id IN (
            SELECT id FROM (
                SELECT id FROM matches WHERE side1 IN own
                UNION SELECT id FROM matches WHERE side2 IN own
            ) WHERE id < ?3 OR NOT ?3 ORDER BY id DESC LIMIT ?4
        ) ORDER BY matches.id DESC""",
        *(team, visit.homework.name, before, limit),
    )


async def match(visit: Visit) -> Response:
    row = visit.store.row(f"{_MATCHES} WHERE matches.id = ?", visit.number)
    if not (own := [side for side in (1, 2) if row and visit.may_see(row[f"team{side}"])]):
        raise Refusal(404, "You have played no such match.")
    homework = visit.homework_named(row["assignment"])
    assert homework.offer.ladder is not None
    kept = visit.store.row("SELECT * FROM replays WHERE match = ?", row["id"])
    replay = homework.offer.ladder.replay(
        kept["replay"], row["id"], (row["name1"], row["name2"]), own
    )
    outputs = {row[f"name{side}"]: kept[f"output{side}"] for side in own if row[f"team{side}"]}
    data = msgspec.to_builtins(replay)
    return visit.page("match.html", homework=homework, match=row, replay=data, outputs=outputs)


def open_challenges(visit: Visit, team: int) -> list[Row]:
    query = "SELECT note FROM orders WHERE team = ? AND assignment = ? AND NOT done"
    return visit.store.rows(query, team, visit.homework.name)


async def challenge(visit: Visit) -> Response:
    homework, written = _with_ladder(visit), (await visit.form()).get("opponent")
    most, query = visit.course.limits.challenges_per_hour, f"SELECT team, versions.id {ON_LADDER}"
    playing: dict[Side, Side] = dict(map(tuple, visit.store.rows(query, homework.name)))
    playing |= {level: level for level in homework.levels}
    opponent = str(written) if written in homework.levels else whole_number(written)
    if visit.team not in playing:
        raise Refusal(409, "For a challenge you need an active version that has passed.")
    if opponent not in playing or opponent == visit.team:
        raise Refusal(404, "That opponent is not on the ladder.")

    def order(db: sqlite3.Connection) -> None:
        query = "SELECT count(*) FROM orders WHERE team = ? AND (time > ? OR NOT done)"
        if db.execute(query, (visit.team, visit.arrived - HOUR)).fetchone()[0] >= most:
            raise Refusal(429, f"You have made {most} challenges within an hour. Try later.")
        db.execute(
            "INSERT INTO orders (assignment, kind, team, time, side1, side2) "
            "VALUES (?, 'challenge', ?, ?, ?, ?)",
            (homework.name, visit.team, visit.arrived, playing[visit.team], playing[opponent]),
        )

    await visit.store.write(order)
    return go_to(f"/assignments/{homework.name}#matches")


def _with_ladder(visit: Visit) -> Homework:
    if visit.homework.offer.ladder is None:
        raise Refusal(404, f"{visit.homework.title} has no ladder.")
    return visit.homework
