"""`pump` must behave alike with and without a poller."""

import contextvars
import socket

import pytest
import trio
import trio.testing

from gamehall import system
from gamehall.net.connection import Connection
from gamehall.net.poller import Poller
from gamehall.net.pump import pump


@pytest.fixture(params=["plain", "polled"])
async def connect(request, nursery):
    poller = None
    if request.param == "polled":
        if (readiness := system.open_readiness()) is None:
            pytest.skip("this system has no epoll")
        poller = Poller(readiness)
        nursery.start_soon(poller.run)
    ends = []

    def connect():
        ours, theirs = socket.socketpair()
        ends.extend([Connection(ours, nursery, poller=poller), theirs])
        return ends[-2:]

    yield connect
    for end in [*ends, *filter(None, [poller])]:
        end.close()


async def test_steps_follow_the_source_that_is_asked_for(connect):
    (first, first_peer), (second, second_peer) = connect(), connect()
    second_peer.send(b"early")
    await trio.testing.wait_all_tasks_blocked()  # Unwanted input must not keep the loop busy.
    first_peer.send(b"asked")
    order, heard = [first, second], []

    def step():
        heard.append(order.pop(0).read_now())
        return order[0] if order else None

    await pump(first, step)
    assert heard == [b"asked", b"early"]


async def test_error_in_a_step_is_raised_in_its_own_task_only(connect):
    (broken, broken_peer), (sound, sound_peer) = connect(), connect()
    broken_peer.send(b"x")
    with pytest.raises(ZeroDivisionError):
        await pump(broken, lambda: 1 / 0)
    sound_peer.send(b"y")
    assert await sound.read() == b"y"


async def test_deadline_ends_the_loop_and_leaves_the_input(connect, mock_clock):
    connection, peer = connect()
    with trio.move_on_after(0) as scope:
        await pump(connection, lambda: connection)
    peer.send(b"later")
    assert scope.cancelled_caught and await connection.read() == b"later"


async def test_step_may_cancel_its_own_task(connect):
    connection, peer = connect()
    peer.send(b"x")
    with trio.CancelScope() as scope:
        await pump(connection, lambda: scope.cancel() or connection)
    assert scope.cancelled_caught


@pytest.mark.parametrize("by_its_own_step", [False, True])
async def test_closing_reads_as_the_end_of_input(connect, nursery, by_its_own_step):
    connection, peer = connect()
    heard = []

    def step():
        heard.append(connection.read_now())
        connection.close()
        return connection if heard[-1] else None

    async def close_when_waiting():
        await trio.testing.wait_all_tasks_blocked()
        connection.close()

    if by_its_own_step:
        peer.send(b"x")
    else:
        nursery.start_soon(close_when_waiting)
    await pump(connection, step)
    assert heard == [b"x", b""] if by_its_own_step else heard == [b""]


async def test_even_a_base_exception_of_a_step_is_raised_in_its_task(connect):
    class Unusual(BaseException):
        pass

    def step():
        raise Unusual

    connection, peer = connect()
    peer.send(b"x")
    with pytest.raises(Unusual):
        await pump(connection, step)


async def test_handing_over_to_a_source_that_another_task_awaits_is_refused(connect, nursery):
    (first, first_peer), (awaited, awaited_peer) = connect(), connect()
    heard = trio.Event()
    nursery.start_soon(pump, awaited, heard.set)
    await trio.testing.wait_all_tasks_blocked()
    first_peer.send(b"x")
    with pytest.raises(trio.BusyResourceError):
        await pump(first, lambda: awaited)
    awaited_peer.send(b"y")
    await heard.wait()


async def test_tasks_go_on_when_their_poller_closes(connect, nursery):
    connection, peer = connect()

    async def close_and_send():
        await trio.testing.wait_all_tasks_blocked()
        if connection.poller is not None:
            connection.poller.close()
        await trio.testing.wait_all_tasks_blocked()
        peer.send(b"still heard")

    nursery.start_soon(close_and_send)
    assert await connection.read() == b"still heard"


async def test_a_step_shares_the_context_of_its_task(connect):
    (connection, peer), variable = connect(), contextvars.ContextVar("variable")
    variable.set("task")
    peer.send(b"x")
    await pump(connection, lambda: variable.set(variable.get() + " and step") and None)
    assert variable.get() == "task and step"


async def test_sources_that_are_always_ready_leave_room_for_a_deadline():
    class Ready:
        readable = staticmethod(trio.lowlevel.checkpoint)

    steps = []

    def step():
        steps.append(scope.cancel())
        return Ready() if len(steps) < 1000 else None

    with trio.CancelScope() as scope:
        await pump(Ready(), step)
    assert scope.cancelled_caught and len(steps) < 100
