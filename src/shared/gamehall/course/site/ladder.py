"""The ladder, its matches and challenges. Others are seen under their aliases alone."""

import math
from sqlite3 import Connection
from typing import NamedTuple

import msgspec
from starlette.responses import Response

from gamehall.contest.ladder import PLACING_MATCHES, Side
from gamehall.contest.replays import unpack_replay
from gamehall.course.handing_in import HOUR
from gamehall.course.queries import jobs, matches, ratings
from gamehall.course.refusal import Refusal
from gamehall.course.settings import Assignment
from gamehall.course.site.requests import SiteRequest, go_to, json_answer, whole_number

_MATCHES_ON_A_PAGE = 50
_PLACES_ON_A_PAGE = 100
_PLACES_ON_SCREEN = 20
_MATCHES_ON_SCREEN = 8


class Place(NamedTuple):
    rank: int | None  # Only a student's bot that has played has one.
    name: str
    elo: float | None
    margin: float
    matches: int
    team: int | None  # `None` for a level.

    @property
    def provisional(self) -> bool:
        return self.team is not None and self.matches < PLACING_MATCHES


def _places(db: Connection, assignment: Assignment) -> list[Place]:
    """The teams and the levels, the strongest first, and then those that have not played."""
    if not assignment.has_ladder:
        return []
    places = []
    for number, each in enumerate(ratings.standings(db, assignment.name), start=1):
        rank = number if each.matches else None
        places.append(Place(rank, each.alias, each.elo, each.margin, each.matches, each.team))
    for name, elo in ratings.of_levels(db, assignment.name, assignment.levels).items():
        places.append(Place(rank=None, name=name, elo=elo, margin=0, matches=0, team=None))
    return sorted(places, key=lambda each: (each.elo is None, -(each.elo or 0)))


async def standings(request: SiteRequest) -> Response:
    assignment = _with_ladder(request)
    own_team = request.team_in(assignment).id
    places = await request.store.read_in_thread(_places, assignment)
    own = next((index for index, each in enumerate(places) if each.team == own_team), None)
    pages = math.ceil(len(places) / _PLACES_ON_A_PAGE)
    page = min(max(1, whole_number(request.http.query_params.get("page", "1"))), pages)
    return request.page(
        "ladder.html",
        assignment=assignment,
        places=places[(page - 1) * _PLACES_ON_A_PAGE : page * _PLACES_ON_A_PAGE],
        page=page,
        pages=pages,
        own_team=own_team,
        own_page=None if own is None else own // _PLACES_ON_A_PAGE + 1,
    )


async def projector(request: SiteRequest) -> Response:
    assignment = _with_ladder(request)
    places = await request.store.read_in_thread(_places, assignment)
    return request.page(
        "projector.html",
        assignment=assignment,
        places=[each for each in places[:_PLACES_ON_SCREEN] if each.elo is not None],
        latest=request.store.read(matches.latest_rated, assignment.name, _MATCHES_ON_SCREEN),
    )


async def standings_data(request: SiteRequest) -> Response:
    assignment = request.assignment
    own_team = request.team_in(assignment).id
    rows = await request.store.read_in_thread(_standings_rows, assignment, own_team)
    levels = request.store.read(ratings.of_levels, assignment.name, assignment.levels)
    return json_answer({"standings": rows, "levels": levels})


def _standings_rows(db: Connection, assignment: Assignment, own_team: int) -> list[object]:
    return [
        {
            "rank": each.rank,
            "name": each.name,
            "matches": each.matches,
            "elo": round(each.elo),
            "elo_low": round(each.elo - each.margin),
            "elo_high": round(each.elo + each.margin),
            "provisional": each.provisional,
            "own": each.team == own_team,
        }
        for each in _places(db, assignment)
        if each.team is not None and each.elo is not None
    ]


async def match_list(request: SiteRequest) -> Response:
    assignment = request.assignment  # Its matches stay when its ladder is turned off.
    asked = request.http.query_params
    team = request.team_in(assignment).id
    if request.is_staff and "team" in asked:
        team = whole_number(asked["team"])
    before = whole_number(asked.get("before", "0"))
    found = request.store.read(
        matches.of_team, assignment.name, team, limit=_MATCHES_ON_A_PAGE, before=before
    )
    more = found[-1].id if len(found) == _MATCHES_ON_A_PAGE else None
    return request.page("matches.html", assignment=assignment, matches=found, team=team, more=more)


async def match(request: SiteRequest) -> Response:
    unknown = Refusal(404, "You have played no such match.")
    found = request.store.read(matches.by_id, request.number)
    if found is None:
        raise unknown
    assignment = request.assignment_named(found.assignment)
    teams = {1: found.team1, 2: found.team2}
    own_players = [player for player, team in teams.items() if request.may_see(assignment, team)]
    if not own_players:
        raise unknown
    game = assignment.exercise.game
    assert game is not None
    stored = request.store.read(matches.replay, found.id)
    names = (found.name1, found.name2)
    replay = unpack_replay(game, stored.replay, found.id, names, own_players)
    outputs = {}
    if 1 in own_players and found.team1 is not None:
        outputs[found.name1] = stored.output1
    if 2 in own_players and found.team2 is not None:
        outputs[found.name2] = stored.output2
    return request.page(
        "match.html",
        assignment=assignment,
        match=found,
        replay=msgspec.to_builtins(replay),
        outputs=outputs,
    )


async def challenge(request: SiteRequest) -> Response:
    assignment = _with_ladder(request)
    written = (await request.form()).get("opponent")
    team = request.team_in(assignment).id
    # The form names an opponent by its team's id, or by its level's name.
    own = request.store.read(ratings.version_on_ladder, assignment.name, team)
    opponent: Side | None = written
    if written not in assignment.levels:
        other_team = whole_number(written)
        opponent = request.store.read(ratings.version_on_ladder, assignment.name, other_team)
    if own is None:
        raise Refusal(409, "For a challenge you need an active version that has passed.")
    if opponent is None or opponent == own:
        raise Refusal(404, "That opponent is not on the ladder.")
    sides = (own, opponent)

    def add_challenge(db: Connection) -> None:
        most = request.course.limits.challenges_per_hour
        if jobs.recent_challenges(db, team, request.arrived - HOUR) >= most:
            raise Refusal(429, f"You have made {most} challenges within an hour. Try later.")
        jobs.add_challenge(db, assignment.name, team, sides, request.arrived)

    await request.store.write(add_challenge)
    return go_to(f"/assignments/{assignment.name}#matches")


def _with_ladder(request: SiteRequest) -> Assignment:
    if not request.assignment.has_ladder:
        raise Refusal(404, f"{request.assignment.title} has no ladder.")
    return request.assignment
