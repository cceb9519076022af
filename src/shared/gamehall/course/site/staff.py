"""What staff see of a class, and what they order for it."""

from collections import Counter
from datetime import datetime

import msgspec
import trio
from starlette.responses import HTMLResponse, Response

from gamehall.course import finals
from gamehall.course.site.students import PLAIN_PAGE, attachment, members_of, team_page
from gamehall.course.site.uploads import files_in
from gamehall.course.site.visits import Visit, go_to
from gamehall.course.store import Refusal, Row
from gamehall.course.versions import IN_QUEUE, WITH_DEADLINE
from gamehall.grading.gradebook import Gradebook
from gamehall.grading.results import CORRECTIONS
from gamehall.outputs import replacing

RESULTS = (
    *("grades.csv", "gradebook.csv", "feedback.zip", "remarks.txt", CORRECTIONS),
    *("similarity.html", "similarity.csv"),
)
_FAULTS_SHOWN = 10


async def overview(visit: Visit) -> Response:
    homework, store = visit.homework, visit.store
    name, out = homework.name, visit.course.results(homework)
    teams = store.rows(
        "SELECT named_teams.*, deadline, (SELECT count(*) FROM versions "
        "WHERE team = named_teams.id AND assignment = ?1) AS uploads "
        "FROM named_teams LEFT JOIN extensions ON team = id AND assignment = ?1 "
        "WHERE graded ORDER BY name",
        name,
    )
    rows = store.rows(f"{WITH_DEADLINE} WHERE assignment = ? AND active", homework.deadline, name)
    newest = store.rows(
        "SELECT faults, max(id) FROM versions WHERE assignment = ? AND NOT "
        f"{IN_QUEUE} AND team IN (SELECT id FROM named_teams WHERE graded) GROUP BY team",
        name,
    )
    faults = Counter(fault for row in newest for fault in msgspec.json.decode(row["faults"]))
    queue = store.rows(
        "SELECT versions.*, name FROM versions JOIN named_teams ON named_teams.id = team "
        f"WHERE assignment = ? AND {IN_QUEUE} ORDER BY status, versions.id",
        name,
    )
    query = "SELECT * FROM orders WHERE team = 0 AND assignment = ? ORDER BY id DESC LIMIT 3"
    return visit.page(
        "staff.html",
        homework=homework,
        teams=teams,
        active={row["team"]: row for row in rows},
        faults=faults.most_common(_FAULTS_SHOWN),
        queue=queue,
        orders=store.rows(query, name),
        files=[file for file in RESULTS if (out / file).exists()],
        grades=store.row("SELECT count(*), max(shown) FROM grades WHERE assignment = ?", name),
    )


async def team(visit: Visit) -> Response:
    found = _team(visit)
    members = members_of(visit, found["id"])
    return team_page(visit, "team.html", found["id"], team=found, members=members)


async def extend(visit: Visit) -> Response:
    key, written = (visit.homework.name, _team(visit)["id"]), (await visit.form()).get("deadline")
    if not written:
        await visit.store.execute("DELETE FROM extensions WHERE assignment = ? AND team = ?", *key)
    else:
        try:
            until = datetime.fromisoformat(str(written))
            deadline = until.replace(tzinfo=until.tzinfo or visit.course.zone).timestamp()
            visit.course.moment(deadline)
        except (ValueError, OverflowError):
            raise Refusal(400, "Give the new deadline like 2031-05-17T23:59.") from None
        if deadline <= visit.homework.deadline:
            usual = visit.course.moment(visit.homework.deadline)
            raise Refusal(400, f"An extension must end after the usual deadline, {usual}.")
        await visit.store.execute(
            "INSERT OR REPLACE INTO extensions VALUES (?, ?, ?)", *key, deadline
        )
    return go_to(f"/staff/{key[0]}/teams/{key[1]}")


async def compare(visit: Visit) -> Response:
    return await _order(visit, "compare")


async def grade(visit: Visit) -> Response:
    homework, files = visit.homework, await files_in(visit)
    if visit.arrived < homework.deadline:
        raise Refusal(
            409, f"The deadline, {visit.course.moment(homework.deadline)}, has not passed."
        )
    given = {field: named[0][1] for field, named in files.items()}
    try:
        if "gradebook" in given:
            await trio.to_thread.run_sync(
                Gradebook, given["gradebook"], None, finals.titles(homework)
            )
    except ValueError as error:
        raise Refusal(400, f"The gradebook cannot be used: {error}") from None
    for field, name in (("gradebook", finals.EXPORT), ("corrections", CORRECTIONS)):
        if field in given:
            with replacing(visit.course.results(homework) / name) as path:
                await trio.Path(path).write_bytes(given[field])
    return await _order(visit, "grade")


async def publish(visit: Visit) -> Response:
    shown = (await visit.form()).get("shown") == "yes"
    query = "UPDATE grades SET shown = ? AND total NOT NULL WHERE assignment = ?"
    await visit.store.execute(query, shown, visit.homework.name)
    return go_to(f"/staff/{visit.homework.name}#grades")


async def result(visit: Visit) -> Response:
    name = visit.request.path_params["file"]
    path = trio.Path(visit.course.results(visit.homework), name)
    if name not in RESULTS or not await path.exists():
        raise Refusal(404, "There is no such file among the results.")
    if name.endswith(".html"):
        return HTMLResponse(await path.read_bytes(), headers=PLAIN_PAGE)
    return attachment(name, await path.read_bytes())


async def _order(visit: Visit, kind: str) -> Response:
    """A second click orders nothing more."""
    await visit.store.execute(
        "INSERT INTO orders (assignment, kind, team, time) SELECT ?1, ?2, 0, ?3 WHERE NOT EXISTS "
        "(SELECT 1 FROM orders WHERE assignment = ?1 AND kind = ?2 AND NOT done AND note = '')",
        *(visit.homework.name, kind, visit.arrived),
    )
    return go_to(f"/staff/{visit.homework.name}#grades")


def _team(visit: Visit) -> Row:
    if (found := visit.store.row("SELECT * FROM named_teams WHERE id = ?", visit.number)) is None:
        raise Refusal(404, "There is no such team.")
    return found
