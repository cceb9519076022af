"""Who may use a core, and when."""

import contextlib

import pytest
import trio

from gamehall.launch.cores import CorePool


@pytest.fixture(autouse=True)
def two_cores(tmp_path, monkeypatch, autojump_clock):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(
        "gamehall.launch.processes.physical_cores", lambda: [*map(frozenset, ([0], [1]))]
    )


async def free_core(pool):
    with trio.move_on_after(1):
        async with pool.claim() as claim:
            return claim.cores
    return None


async def test_runners_on_one_machine_take_different_cores():
    first, second, third = (CorePool(may_share=False) for _ in range(3))
    async with first.claim() as one, second.claim() as other:
        assert one.cores != other.cores
        assert await free_core(third) is None


async def test_a_core_passes_to_the_next_match_without_being_open_to_other_runners():
    ours, theirs = CorePool(may_share=False), CorePool(may_share=False)
    async with contextlib.AsyncExitStack() as first_match:
        first = await first_match.enter_async_context(ours.claim())
        assert await free_core(ours) != first.cores
        first.decided = True
        async with ours.claim() as second:
            assert second.cores == first.cores
            with trio.move_on_after(1) as waiting:
                await second.vacated()
            assert waiting.cancelled_caught
            await first_match.aclose()
            with trio.fail_after(1):
                await second.vacated()
            assert await free_core(theirs) != first.cores
    assert await free_core(theirs) == first.cores


async def test_matches_that_share_a_core_do_not_wait_for_each_other():
    pool = CorePool(may_share=True)
    async with pool.claim() as first, pool.claim(), pool.claim() as third:
        assert third.cores == first.cores
        with trio.fail_after(1):
            await third.vacated()
