"""The page of a final. With `?match=N` it shows that match, and nothing of what comes after it."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from starlette.responses import Response

from gamehall.contest.replays import unpack_replay
from gamehall.course import final
from gamehall.course.queries import finals, jobs
from gamehall.course.refusal import Refusal
from gamehall.course.site.requests import SiteRequest, go_to, whole_number
from gamehall.ranking.pairing import Schedule
from gamehall.ranking.scores import MatchScore

_STAGES = ("Final", "Semi-finals", "Quarter-finals", "Round of 16", "Round of 32")


class _Tie(NamedTuple):
    """Two bots in one stage. After a draw they play again."""

    names: tuple[str, str]  # In the schedule.
    matches: list[int]
    rounds_won: dict[str, int]  # Empty until a match has been played.
    winner: str | None


async def start(request: SiteRequest) -> Response:
    assignment = request.assignment
    form = await request.form()
    size = whole_number(form.get("size", "8"))
    seen = whole_number(form["seen"]) if "seen" in form else None
    await request.store.write(final.start, assignment, size, request.arrived, seen=seen)
    return go_to(f"/assignments/{assignment.name}/final?match=1")


async def page(request: SiteRequest) -> Response:
    assignment, store = request.assignment, request.store
    job, game = store.read(jobs.latest_final, assignment.name), assignment.exercise.game
    if job is None or game is None:
        raise Refusal(404, f"{assignment.title} has had no final.")
    finalists = store.read(finals.finalists, job.id)
    played = store.read(finals.outcomes, job.id)
    number = whole_number(request.http.query_params.get("match", "0"))
    known = {each: outcome for each, outcome in played.items() if not number or each < number}
    schedule = Schedule.so_far(final.lineup_of(finalists), known)

    replay = None
    packed = store.read(finals.replay, job.id, number) if number in played else None
    if packed is not None:
        first, second = (finalists[name].alias for name in played[number].players)
        replay = msgspec.to_builtins(unpack_replay(game, packed, number, (first, second), ()))
    winner = None
    if schedule.complete:
        winner = max(schedule.reached, key=lambda name: schedule.reached[name])
    in_first_stage = {
        name for each in schedule.pairings if each.stage == 1 for name in each.players
    }
    return request.page(
        "final.html",
        assignment=assignment,
        job=job,
        finalists=finalists,
        stages=_stages(schedule, known, len(finalists)),
        byes=[name for name in finalists if name not in in_first_stage],
        winner=winner,
        number=number,
        is_played=number in played,
        replay=replay,
    )


def _stages(
    schedule: Schedule, outcomes: Mapping[int, MatchScore], bots: int
) -> dict[str, list[_Tie]]:
    ties: dict[tuple[int, frozenset[str]], list[int]] = {}
    for pairing in schedule.pairings:
        ties.setdefault((pairing.stage, frozenset(pairing.players)), []).append(pairing.id)
    titles = _STAGES[: (bots - 1).bit_length()][::-1]
    stages: dict[str, list[_Tie]] = {title: [] for title in titles}
    for (stage, names), matches in ties.items():
        first, second = sorted(names, key=int)
        won: dict[str, int] = {}
        for outcome in (outcomes[each] for each in matches if each in outcomes):
            for name, rounds in zip(outcome.players, outcome.score, strict=True):
                won[name] = won.get(name, 0) + rounds
        winner = next((name for name in names if schedule.reached[name] > stage), None)
        last = outcomes.get(matches[-1])
        if winner is None and last is not None:  # The rest of its stage is still being played.
            winner = last.winner
        stages[titles[stage - 1]].append(_Tie((first, second), matches, won, winner))
    return stages
