"""A knockout of the ladder's best. It changes no rating and no grade.

Its schedule is that of `tournament --format knockout`. It follows from the stored results alone,
so a worker that is started again goes on where the last one stopped.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from sqlite3 import Connection

from gamehall.contest.ladder import challenge_match
from gamehall.contest.replays import pack_match
from gamehall.course.queries import finals, jobs, ratings, teams, versions
from gamehall.course.refusal import Refusal
from gamehall.course.settings import Assignment
from gamehall.course.store import CourseStore
from gamehall.course.unpacking import UnpackedVersions
from gamehall.grading.grader import Grader
from gamehall.lifecycle import map_concurrently
from gamehall.ranking.pairing import Lineup, Pairing, Schedule
from gamehall.ranking.scores import MatchScore
from gamehall.text import counted

MOST_FINALISTS = 32


def start(
    db: Connection, assignment: Assignment, size: int, now: float, *, seen: int | None = None
) -> None:
    """With the versions that count now. Staff's own bots do not take part.

    `seen` is the last final that the staff's page knew of, or 0. A newer one is not replaced:
    its matches are soon played, but the projector may still be showing them.
    """
    last = jobs.latest_final(db, assignment.name)
    if seen is not None and last is not None and last.id != seen:
        return
    if not 2 <= size <= MOST_FINALISTS:
        raise Refusal(400, f"A final has 2 to {MOST_FINALISTS} bots.")
    active = versions.active(db, assignment)
    of_students = {team.id for team in teams.of_students(db, assignment.name)}
    best_first = [
        (each.team, active[each.team].id)
        for each in ratings.standings(db, assignment.name)
        if each.team in of_students
    ]
    if not assignment.has_ladder or len(best_first) < 2:
        raise Refusal(409, "A final needs two students' bots on the ladder.")
    job = jobs.add_staff_job(db, assignment.name, "final", now)
    if job is not None:
        finals.add_finalists(db, job, best_first[:size])


def lineup_of(names: Iterable[str]) -> Lineup:
    """`names` has the best first."""
    seeding = list(names)
    return Lineup(names=seeding, seed=0, format="knockout", seeding=seeding)


async def play(
    job: int,
    store: CourseStore,
    grader: Grader,
    unpacked: UnpackedVersions,
    show: Callable[[int, int, str], None],
) -> str:
    """Returns the job's result, which does not give the winner away."""
    assert grader.pairs is not None
    player = grader.pairs.player
    finalists = store.read(finals.finalists, job)
    outcomes = store.read(finals.outcomes, job)
    schedule = Schedule(lineup_of(finalists), outcomes)

    async def play_one(pairing: Pairing) -> None:
        first, second = (finalists[name].version for name in pairing.players)
        async with unpacked.entrant(first) as one, unpacked.entrant(second) as other:
            ready = [(await grader.ready_to_play(each)).entrant for each in (one, other)]
            result = await player.play(challenge_match(*ready))
        score = MatchScore(
            players=pairing.players,
            score=result.score,
            draws=result.draws,
            turns=sum(len(each.turns) for each in result.rounds),
            faults=Counter((fault.player - 1, fault.column) for fault in result.faults),
        )
        await store.write(finals.add_match, job, pairing.id, score, pack_match(result))
        outcomes[pairing.id] = score
        show(len(outcomes), schedule.expected, "matches")

    for wave in schedule.waves():
        unplayed = [each for each in wave if each.id not in outcomes]
        await map_concurrently(play_one, unplayed, at_once=player.capacity)
    return f"{counted(len(outcomes), 'match', 'matches')} among {len(finalists)} bots."
