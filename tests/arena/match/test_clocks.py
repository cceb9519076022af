"""Trio's clock stands still here unless a test moves it, so load cannot change a result."""

import sys
import time

import pytest

from tests.support.isola import OK, open_rig, play_out, turn

pytestmark = pytest.mark.usefixtures("mock_clock")

FIRST, SECOND, THIRD = turn([1, 3], [0, 0]), turn([5, 3], [0, 1]), turn([2, 3], [0, 2])


def think(clock, seconds):
    """A bot is charged the lesser of the two clocks' intervals, so exactly `seconds`."""
    time.sleep(seconds + 0.01)
    clock.jump(seconds)


async def test_time_loss_comes_at_the_deadline_without_an_answer(mock_clock):
    async with open_rig() as rig:
        one, two = await rig.begin()
        mock_clock.jump(10.99)
        assert await two.has_heard_nothing()
        mock_clock.jump(0.02)
        for bot in (one, two):
            await bot.expect_error("time limit exceeded", 1)


async def test_each_turn_has_its_own_deadline(mock_clock):
    async with open_rig(bank=0) as rig:
        one, two = await rig.begin()
        mock_clock.jump(0.9)
        await one.send(FIRST)
        await two.expect("move")
        mock_clock.jump(0.9)
        assert await two.has_heard_nothing()
        mock_clock.jump(0.11)
        await two.expect_error("time limit exceeded", 2)


async def test_bank_is_spent_per_bot_and_refilled_each_round(mock_clock):
    async with open_rig(move_time=0.125, bank=0.25) as rig:
        one, two = await rig.begin()
        think(mock_clock, 0.3125)
        await one.send(FIRST)
        await two.expect("move")
        await two.send(SECOND)
        await one.expect("move")
        mock_clock.jump(0.18)
        assert await one.has_heard_nothing()
        mock_clock.jump(0.01)
        assert "the 0.188 s that" in await one.expect_error("time limit exceeded", 1)
        await one.send(THIRD)
        await one.acknowledge()
        assert [clock.bank for clock in rig.server.matches[1].referee.round.clocks] == [0.25] * 2
        assert (await rig.stored())[1][0].think_times == [0.3125, 0]


@pytest.mark.parametrize(
    "late", [[FIRST], [OK, FIRST], [FIRST, OK], [{"client_error": True}], [b"?"]]
)
async def test_late_move_does_not_spoil_the_next_round(late, mock_clock):
    async with open_rig(error_gap=0.1) as rig:
        one, two = await rig.begin()
        mock_clock.jump(11)
        await one.expect("error")
        mock_clock.jump(5)
        assert await one.has_heard_nothing()
        await one.send(*late)
        assert await one.has_heard_nothing()
        mock_clock.jump(0.1)
        await play_out(one, two)
    assert [error["msg"][:19] for error in two.errors()] == ["time limit exceeded"]


async def test_move_later_than_the_acknowledgement_time_is_still_tolerated(mock_clock):
    async with open_rig() as rig:
        one, two = await rig.begin()
        mock_clock.jump(11)
        await one.expect("error")
        mock_clock.jump(10)
        await one.expect("start")
        await one.send(FIRST, OK)
        await play_out(one, two)
    assert len(two.errors()) == 1


async def test_unfinished_message_is_a_time_loss_with_a_hint(mock_clock):
    async with open_rig() as rig:
        one, two = await rig.begin()
        await one.send(b'{"move": [1, 3], "exclude": [0, 0]')
        assert await one.has_heard_nothing()
        mock_clock.jump(11)
        await one.expect_error("time limit exceeded", 1)
        mock_clock.jump(10)
        await play_out(one, two)
        _, rounds = await rig.stored()
    assert "unfinished" in rounds[0].faults[0].hint and not rounds[1].faults


async def test_answer_that_came_late_while_the_server_stalled_is_a_time_loss(mock_clock):
    async with open_rig(move_time=0.05, bank=0) as rig:
        one, two = await rig.begin()
        think(mock_clock, 0.06)
        one.send_now(FIRST)
        assert "the answer took 0.060 s" in await two.expect_error("time limit exceeded", 1)
        await two.expect("start")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux stamps arrivals")
async def test_answer_lying_in_the_socket_of_a_stalled_server_is_in_time(mock_clock):
    async with open_rig(move_time=1, bank=0) as rig:
        one, two = await rig.begin()
        one.send_now(FIRST)
        think(mock_clock, 1.2)
        await two.expect("move")


async def test_start_up_is_not_charged_to_the_first_turn(mock_clock):
    async with open_rig(move_time=0.1, bank=0) as rig:
        one, two = await rig.connect(), await rig.connect()
        await one.expect("init")
        await two.acknowledge("init")
        mock_clock.jump(3)
        await one.send(OK)
        await one.expect("start")
        mock_clock.jump(3)
        await one.send(OK)
        await play_out(one, two)
    assert not one.errors()


async def test_no_clock_lifts_every_limit(mock_clock):
    async with open_rig(no_clock=True) as rig:
        one, two = await rig.connect(), await rig.connect()
        await two.acknowledge("init")
        await one.expect("init")
        mock_clock.jump(1e6)
        await one.send(OK)
        await two.acknowledge()
        await one.expect("start")
        mock_clock.jump(1e6)
        await one.send(OK)
        await one.expect("move")
        mock_clock.jump(1e6)
        assert await one.has_heard_nothing()
