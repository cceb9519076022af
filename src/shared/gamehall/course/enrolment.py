"""Bringing the course's people and teams into line with a class list."""

from collections.abc import Iterable
from sqlite3 import Connection

from msgspec.structs import replace

from gamehall.course.class_list import Listed
from gamehall.course.links import Invitation, hashed, new_secret
from gamehall.course.queries import people, teams, versions
from gamehall.course.queries.people import Person


def enrol(db: Connection, listed: Iterable[Listed]) -> list[Invitation]:
    """Those who are known keep their links, and take the list's name, team and role."""
    everybody = people.everybody(db)
    by_id = {each.platform_id: each for each in everybody if each.platform_id}
    by_email = {each.email.casefold(): each for each in everybody if each.email}
    invitations = []
    for row in listed:
        known = by_id.get(row.platform_id) or by_email.get(row.email.casefold())
        if known is None:
            invitations.append(_add(db, row))
        else:
            _update(db, known, row)
    return invitations


def _add(db: Connection, row: Listed) -> Invitation:
    token = new_secret()
    people.add(
        db,
        name=row.name,
        email=row.email,
        platform_id=row.platform_id,
        role=row.role or "student",
        team=_team_named(db, row.team),
        token=hashed(token),
    )
    return Invitation(row.name, row.email, token)


def _update(db: Connection, known: Person, row: Listed) -> None:
    team = known.team
    old_name = teams.given_names(db).get(team, "")
    if row.team is not None and row.team.casefold() != old_name.casefold():
        team = _team_named(db, row.team)
    updated = replace(
        known,
        name=row.name,
        email=row.email or known.email,
        platform_id=row.platform_id or known.platform_id,
        role=row.role or known.role,
        team=team,
    )
    people.update(db, updated)
    if not teams.members(db, known.team):  # The last member takes the uploads along.
        teams.merge(db, known.team, team)
        versions.renumber(db, team)


def _team_named(db: Connection, name: str | None) -> int:
    """Without a name, a new team of one."""
    if not name:
        return teams.add(db, None)
    for team, given in teams.given_names(db).items():
        if given.casefold() == name.casefold():
            return team
    return teams.add(db, name)
