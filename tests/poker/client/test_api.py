import pytest
import trio

import poker
from tests.support.poker import FIRST_WINS, hash_quickly, open_rig, stack_deck
from tests.support.ports import dead_port

pytestmark = pytest.mark.portable

ANNA = {"name": "anna", "password": "pw-1"}


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    hash_quickly(monkeypatch)


async def next_of(client, kind):
    async for event in client:
        if isinstance(event, kind):
            return event
    return None


def test_every_public_name_is_there():
    assert all(getattr(poker, name) for name in poker.__all__)
    assert not hasattr(poker, "Link")


async def test_one_client_plays_in_two_rooms(monkeypatch):
    stack_deck(monkeypatch, FIRST_WINS, FIRST_WINS)
    async with open_rig(pause=99) as rig, poker.connect(port=rig.port, nickname="al") as client:
        for room in "ab":
            await client.create_room(room, 5)
            await client.join(room)
            await (other := await rig.peer(f"JOIN_ROOM {room}")).line()
            await other.do(f"BET {room} 6")
        for room in "ab":
            deal = await next_of(client, poker.Deal)
            assert (deal.room, deal.total, str(deal.rank)) == (room, 0, "pair of 9s")
        await client.bet("b", 7)
        shown = await next_of(client, poker.Showdown)
        assert (shown.room, shown.player, shown.stake) == ("b", "guest#1:al", 7)
        assert await next_of(client, poker.GameOver) == poker.GameOver("b", True, 13)
        assert await client.balance() == 6


async def test_a_refusal_is_raised_with_its_reason_and_a_name_cannot_smuggle_a_command():
    async with open_rig() as rig:
        with pytest.raises(poker.Refused, match="no such room"):
            async with poker.connect(port=rig.port) as client:
                with pytest.raises(poker.Refused, match="without whitespace"):
                    await client.create_room("a 5\nCREATE_ROOM b", 5)
                await client.join("a")


async def test_rooms_are_gathered_from_all_pages():
    names = [f"r{number:03}" for number in range(120)]
    async with open_rig() as rig, poker.connect(port=rig.port) as client:
        await rig.peer(*(f"CREATE_ROOM {name} {int(name[1:]) + 1}" for name in names))
        assert [room.name for room in await client.rooms()] == names
        assert [room.name for room in await client.rooms("r09")] == names[90:100]
        assert [await client.min_bet(name) for name in ("r119", "r1", "s")] == [120, None, None]


async def test_a_cancelled_command_does_not_shift_the_answers():
    async with open_rig() as rig, poker.connect(port=rig.port) as client:
        with rig.server.database._write_lock:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(client.create_room, "r", 5)
                while not rig.server.lobby._unstored:
                    await trio.lowlevel.checkpoint()
                nursery.cancel_scope.cancel()
        assert await client.balance() == 0


async def test_connecting_explains_each_failure():
    async def fails(reason, **options):
        with pytest.raises(poker.GamehallError, match=reason):
            async with poker.connect(**options):
                pass

    with dead_port() as port:
        await fails("Start one with `poker serve`", host="127.0.0.1", port=port)
    async with open_rig(max_connections=2) as rig:
        await rig.peer("LOGIN anna other")
        await fails("wrong password", port=rig.port, **ANNA)
        await fails("one word", port=rig.port, name="anna", password="two words")
        await rig.quiet()
        await rig.peer("BALANCE")
        await fails("server full", port=rig.port)


async def test_a_guest_that_loses_its_connection_gets_the_last_events_and_then_an_error():
    async with open_rig() as rig, poker.connect(port=rig.port) as client:
        await client.create_room("r", 5)
        await client.join("r")
        rig.server.gate.close_all()
        assert isinstance(await client.next_event(), poker.Seated)
        with pytest.raises(poker.ConnectionLost):
            await client.next_event()


async def test_an_account_gets_its_hand_and_its_other_seats_back():
    async with open_rig() as rig, poker.connect(port=rig.port, **ANNA) as client:
        for room in ("r", "idle"):
            await client.create_room(room, 5)
            await client.join(room)
        await rig.peer("JOIN_ROOM r")
        deal = await next_of(client, poker.Deal)
        rig.server.lobby.rooms["r"].table.seats[0].connection.close()
        await next_of(client, poker.Disconnected)
        assert await client.next_event() == poker.Reconnected()
        assert await next_of(client, poker.Deal) == deal
        await client.bet("r", 9)
        assert await client.rooms() == [("idle", 1, 5), ("r", 2, 5)]


async def test_a_guest_that_sends_login_itself_reconnects_as_that_account():
    async with open_rig() as rig, poker.connect(port=rig.port) as client:
        await client.command("login anna pw-1")
        await client.create_room("r", 5)
        await client.join("r")
        rig.server.lobby.rooms["r"].table.seats[0].connection.close()
        await next_of(client, poker.Reconnected)
        assert [client.name] == [seat.name for seat in rig.server.lobby.rooms["r"].table.seats]


async def test_an_account_gives_up_when_the_server_stays_away():
    async with trio.open_nursery() as nursery:

        async def serve(stop, task_status):
            async with open_rig() as rig:
                task_status.started(rig.port)
                await stop.wait()

        port = await nursery.start(serve, stop := trio.Event())
        async with poker.connect(port=port, reconnect_time=0.01, **ANNA) as client:
            stop.set()
            with pytest.raises(poker.ConnectionLost, match="Could not reconnect"):
                await next_of(client, poker.Deal)


async def test_two_logins_to_one_account_do_not_fight():
    async with (
        open_rig() as rig,
        poker.connect(port=rig.port, **ANNA) as older,
        poker.connect(port=rig.port, **ANNA) as newer,
    ):
        with pytest.raises(poker.ConnectionLost, match="somewhere else"):
            await older.next_event()
        assert await newer.balance() == 0
