"""Each limit just under and just over, and floods beside a game that must go on."""

import contextlib
import gc
import socket

import pytest
import trio

from poker.server.player import Player
from poker.server.room import Room
from tests.support.poker import open_rig


async def play_a_game(one, two):
    await one.do("BET r 5")
    await two.do("BET r 5")
    assert (await one.line()).startswith("GAME_")
    assert (await two.line()).startswith("GAME_")


async def test_a_line_may_have_4096_bytes():
    async with open_rig() as rig:
        peer = await rig.peer()
        assert await peer.ask("BALANCE".ljust(4096) + "\r") == "OK 0"
        assert "limit is 4096 bytes" in await peer.ask("BALANCE".ljust(4097))
        assert await peer.ask("BALANCE") == "OK 0"


async def test_an_endless_line_is_refused_at_once_and_once():
    async with open_rig() as rig:
        players, endless = await rig.pair(), await rig.peer()
        await endless.write(b"x" * 5000)
        assert "too long" in await endless.line()
        await endless.write(b"x" * 4_000_000)
        await play_a_game(*players)
        assert await endless.ask("still that line\nBALANCE") == "OK 0"


async def test_a_byte_a_second_is_understood_and_holds_nobody_up(mock_clock):
    async with open_rig() as rig:
        players, slow = await rig.pair(), await rig.peer()
        for byte in "CREATE_ROOM ő 5".encode():
            await slow.write(bytes([byte]))
            await rig.after(1)
        await play_a_game(*players)
        assert await slow.ask("") == "OK"


async def test_a_flood_of_commands_is_answered_in_full_while_a_game_goes_on():
    async with open_rig() as rig, trio.open_nursery() as nursery:
        players, flooder = await rig.pair(), await rig.peer()
        nursery.start_soon(flooder.write, b"?\nBALANCE\n" * 5000)
        answers = [await flooder.line()]
        await players[0].do("BALANCE")
        answers += flooder.arrived()
        assert len(answers) < 400, "the flood kept its turn"
        await play_a_game(*players)
        answers += await flooder.lines(10_000 - len(answers))
        assert [answer[:2] for answer in answers] == ["ER", "OK"] * 5000


@pytest.mark.parametrize("reads", [True, False])
async def test_a_burst_of_long_answers_drops_only_a_client_that_does_not_read(mock_clock, reads):
    async with open_rig() as rig:
        players = await rig.pair()
        greedy = await rig.peer(*(f"CREATE_ROOM {n}{'🂡' * 60} 5" for n in range(50)))
        for connection in rig.server.gate.connections:
            connection._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 16384)
        await greedy.write(b"ROOMS\n" * 400)
        await rig.quiet()
        await play_a_game(*players)
        if reads:
            assert len(set(await greedy.lines(400))) == 1
        await rig.after(2)
        assert rig.server.gate.dropped["not reading"] == (not reads)


async def test_a_connection_sits_in_256_rooms():
    async with open_rig() as rig:
        peer = await rig.peer()
        await peer.write(
            "".join(f"CREATE_ROOM r{n} 1\nJOIN_ROOM r{n}\n" for n in range(257)).encode()
        )
        *accepted, refused = await peer.lines(2 * 257)
        assert set(accepted) == {"OK"} and "the limit is 256" in refused
        await peer.do("LEAVE_ROOM r0", "JOIN_ROOM r256")


async def test_at_the_limit_on_rooms_the_longest_empty_makes_way():
    async with open_rig(max_rooms=3) as rig:
        peer = await rig.peer("CREATE_ROOM a 1", "CREATE_ROOM b 1", "CREATE_ROOM c 1")
        await peer.do("JOIN_ROOM a", "LEAVE_ROOM a", "JOIN_ROOM b", "CREATE_ROOM d 1")
        assert await peer.ask("ROOMS") == "OK a 0 1 b 1 1 d 0 1"
        await peer.do("JOIN_ROOM a", "JOIN_ROOM d")
        assert "too many rooms" in await peer.ask("CREATE_ROOM e 1")
        assert await rig.query("SELECT name FROM rooms") == [("a",), ("b",), ("d",)]


async def test_only_other_machines_have_a_cap_on_the_rooms_they_create(mock_clock, monkeypatch):
    async with open_rig(max_rooms_per_address=2) as rig:
        peer = await rig.peer(*(f"CREATE_ROOM local{n} 1" for n in range(3)))
        await rig.after(3600)
        monkeypatch.setattr("poker.server.lobby.is_loopback", lambda _: False)
        await peer.do("CREATE_ROOM a 1", "CREATE_ROOM b 1")
        assert "from your address" in await (await rig.peer()).ask("CREATE_ROOM c 1")


async def test_a_connection_over_the_limit_is_told_why():
    async with open_rig(max_connections=3) as rig:
        players, third = await rig.pair(), await rig.peer("BALANCE")
        assert await (await rig.peer()).lines(2) == [
            "ERROR server full: the limit is 3 connections",
            None,
        ]
        await play_a_game(*players)
        await third.hang_up()
        await rig.quiet()
        await rig.peer("BALANCE")


async def test_departed_players_and_rooms_leave_nothing_behind(mock_clock):
    def alive():
        gc.collect()
        tasks = trio.lowlevel.current_statistics().tasks_living
        return tasks, sum(type(each) in (Player, Room) for each in gc.get_objects())

    async def churn(rig, rooms):
        for number in range(rooms):
            one, two = await rig.pair(f"r{number}")
            with contextlib.closing(two.socket):
                await one.hang_up()
        await rig.after(1)
        await rig.after(3600)

    async with open_rig(stack=10) as rig:
        await churn(rig, 1)
        before = alive()
        await churn(rig, 40)
        assert alive() == before
        assert await rig.query("SELECT * FROM balances WHERE account != '#house'") == []
