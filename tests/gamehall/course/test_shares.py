"""Who gets a core first."""

import pytest
import trio

from gamehall.course.shares import LONG_BUILD_TIME, VERY_LONG_BUILD_TIME, FairShare, Urgency, Work

pytestmark = pytest.mark.portable


async def ends_of(core_count, jobs):
    """Each job is its start, its work, and the lengths of its steps. Returns when each ended."""
    shares, ends, zero = FairShare(), [None] * len(jobs), trio.current_time()
    cores = shares.cores(lambda: core_count)

    async def do(number, start, work, steps):
        await trio.sleep(start + number / 1000)
        with shares.doing(work):
            for seconds in steps:
                async with cores:
                    await trio.sleep(seconds)
                await trio.sleep(0.1)
        ends[number] = trio.current_time() - zero

    async with trio.open_nursery() as nursery:
        for number, job in enumerate(jobs):
            nursery.start_soon(do, number, *job)
    return ends


async def test_with_one_core_a_check_waits_for_one_match_and_points_pass_the_ladder(autojump_clock):
    ladder, points, check = await ends_of(
        1,
        [
            (0, Work(Urgency.LADDER, 1), [60] * 5),
            (1, Work(Urgency.POINTS, 2), [60] * 5),
            (70, Work(Urgency.CHECK, 3), [1] * 6),
        ],
    )
    assert check < 2 * 60 + 10 and check < points < ladder


async def test_twenty_uploads_delay_anothers_one_by_a_single_turn(autojump_clock):
    eager = [(0, Work(Urgency.CHECK, 1), [10]) for _ in range(20)]
    *_, modest = await ends_of(1, [*eager, (1, Work(Urgency.CHECK, 2), [10])])
    assert modest < 21


async def test_the_ladder_leaves_a_core_for_the_next_check(autojump_clock):
    matches = [(0, Work(Urgency.LADDER, team), [60]) for team in range(5)]
    *_, check = await ends_of(2, [*matches, (5, Work(Urgency.CHECK, 9), [1])])
    assert check < 7


@pytest.mark.parametrize(
    ("urgency", "wait"),
    [
        (Urgency.CHECK, LONG_BUILD_TIME),
        (Urgency.STAFF, VERY_LONG_BUILD_TIME),
        (Urgency.POINTS, VERY_LONG_BUILD_TIME),
    ],
)
async def test_an_endless_build_gives_way_and_then_begins_again(autojump_clock, urgency, wait):
    shares, events, zero = FairShare(), [], trio.current_time()
    cores = shares.cores(lambda: 1)

    async def build():
        async with cores:
            events.append("build")
            await trio.sleep(300)
            return "built"

    async def long_upload():
        with shares.doing(Work(Urgency.CHECK, 1)):
            events.append(await cores.build_giving_way(build))

    async with trio.open_nursery() as nursery:
        nursery.start_soon(long_upload)
        await trio.sleep(1)
        with shares.doing(Work(urgency, 2)):
            async with cores:
                assert wait <= trio.current_time() - zero < wait + 2
                events.append("other")
    assert events == ["build", "other", "build", "built"]
