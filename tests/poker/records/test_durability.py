"""Nothing is announced before it is stored, and a stop costs nobody anything."""

import pytest
import trio
import trio.testing

from poker.records.queries import standings
from tests.support.poker import (
    FIRST_WINS,
    NO_PAIR,
    SECOND_WINS,
    hash_quickly,
    open_rig,
    stack_deck,
)

ANNA, BOB = ["LOGIN anna pw-1"], ["LOGIN bob pw-2"]


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    hash_quickly(monkeypatch)


async def test_results_rooms_and_accounts_wait_for_the_disk_and_other_commands_do_not(tmp_path):
    async with open_rig(tmp_path / "poker.db") as rig:
        one, two = await rig.pair()
        creator, newcomer, onlooker = [await rig.peer("BALANCE") for _ in range(3)]
        await rig.quiet()
        with rig.server.database._write_lock:
            await one.do("BET r 6")
            await two.do("BET r 7")
            await creator.write(b"CREATE_ROOM new 1\n")
            await newcomer.write(b"LOGIN anna pw-1\n")
            while not rig.server.accounts._accounts:
                await trio.testing.wait_all_tasks_blocked()
            assert await onlooker.ask("ROOMS") == "OK r 2 5"
            assert await one.ask("BALANCE") == "OK 0"
            assert [peer.arrived() for peer in (one, two, creator, newcomer)] == [[]] * 4
        assert (await two.line()).startswith("GAME_")
        assert [await creator.line(), await newcomer.line()] == ["OK", "OK"]


async def test_games_in_many_rooms_share_a_commit(mock_clock):
    async with open_rig() as rig:
        for number in range(20):
            await rig.pair(f"r{number}")
        await rig.quiet()
        before = rig.server.database.commits
        await rig.after(30)
        assert await rig.query("SELECT count(*) FROM games") == [(20,)]
        assert rig.server.database.commits - before <= 2


async def test_a_restart_keeps_rooms_pots_and_accounts_and_voids_the_open_game(
    mock_clock, tmp_path, monkeypatch
):
    stack_deck(monkeypatch, NO_PAIR)
    async with open_rig(tmp_path / "poker.db", pause=0) as rig:
        anna, _ = await rig.pair(first=ANNA)
        await rig.after(30)
        await anna.lines(2)
        await anna.do("BET r 500")
    async with open_rig(tmp_path / "poker.db") as rig:
        assert await rig.balances() == {"anna": -5, "pot#r": 10, "#house": -5}
        anna = await rig.peer(*ANNA, "JOIN_ROOM r")
        assert [await anna.ask("BALANCE"), await anna.ask("ROOMS")] == ["OK -5", "OK r 1 5"]
        guest = await rig.peer("HELLO", "JOIN_ROOM r")
        assert (await guest.lines(2))[1] == "SEATED r guest#4", "guest#2 is in the history"
        assert (await guest.line()).startswith("GAME STARTED r 10 ")


async def test_a_drain_finishes_running_games_and_starts_nothing(mock_clock):
    async with open_rig(pause=0) as rig:
        one, two = await rig.pair()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(rig.server.drain)
            await rig.quiet()
            for command in ["CREATE_ROOM new 1", "JOIN_ROOM r"]:
                assert await one.ask(command) == "ERROR the server is stopping"
            with pytest.raises(ConnectionRefusedError):
                await rig.peer()
            await one.do("BET r 5")
            await two.do("BET r 5")
        assert [line[:5] for line in one.arrived() + two.arrived()] == ["GAME_"] * 2


async def test_standings_count_neither_games_with_guests_nor_what_those_carried(
    mock_clock, tmp_path, monkeypatch
):
    stack_deck(monkeypatch, FIRST_WINS, NO_PAIR)
    async with open_rig(tmp_path / "poker.db", pause=0) as rig:
        _, guest = await rig.pair(first=ANNA)
        await rig.after(30)
        await guest.lines(2)
        await guest.do("BET r 1000")
        await rig.after(30)
    stack_deck(monkeypatch, NO_PAIR, SECOND_WINS)
    async with open_rig(tmp_path / "poker.db", pause=0) as rig:
        await rig.peer(*ANNA, "JOIN_ROOM r")
        bob = await rig.peer(*BOB, "JOIN_ROOM r")
        await rig.after(30)
        await rig.after(30)
        assert "GAME_WON r 1025" in bob.arrived()
        ranked = await rig.server.database.read(lambda db: [*standings(db, limit=9)])
        assert [(each.player, each.games, each.wins, each.net) for each in ranked] == [
            ("bob", 2, 1, 10),
            ("anna", 2, 0, -10),
        ]
