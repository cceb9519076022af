"""Lines and their answers, over TCP."""

import pytest

from tests.support.poker import FIRST_WINS, open_rig, stack_deck

pytestmark = pytest.mark.portable

REFUSALS = {
    "CREATE_ROOM r 5": "the name is taken",
    "JOIN_ROOM R": "no such room",
    "LEAVE_ROOM nowhere": "no such room",
    "BET nowhere 5": "no such room",
    "JOIN_ROOM r": "already in this room",
    "LEAVE_ROOM other": "not in this room",
    "BET other 5": "not in this room",
    "BET alone 5": "no hand",
    "BET r 4": "below the minimum of 5",
    "BET r": "write BET name credits",
    "JOIN_ROOM two words": "write JOIN_ROOM name",
    "BALANCE now": "write BALANCE",
    "FOLD r": "unknown command",
    "JOıN_ROOM other": "unknown command",
    b"JOIN_ROOM \xff": "not UTF-8",
    f"CREATE_ROOM {'é' * 65} 5": "1 to 64 printable",
    "CREATE_ROOM a\x1b[2J 5": "1 to 64 printable",
    "CREATE_ROOM a\u00a0b 5": "without whitespace",
    **{
        f"{command} {amount}": "from 1 to 1000000000"
        for command in ("BET r", "CREATE_ROOM new")
        for amount in ("0", "-5", "+5", "5.0", "1e3", "1_000", "٥", "²", "1000000001", "9" * 4000)
    },
}


async def test_each_refusal_gives_its_reason_and_changes_nothing(mock_clock, monkeypatch):
    stack_deck(monkeypatch, FIRST_WINS)
    async with open_rig() as rig:
        one, two = await rig.pair()
        await one.do("CREATE_ROOM other 1", "CREATE_ROOM alone 1", "JOIN_ROOM alone")
        for command, reason in REFUSALS.items():
            answer = await one.ask(command)
            assert answer.startswith("ERROR ") and reason in answer, command
        await rig.after(30)
        assert (one.arrived(), two.arrived()) == (["GAME_WON r 10"], ["GAME_LOST r 5"])


async def test_names_and_amounts_may_reach_their_limits():
    async with open_rig() as rig:
        name = "🂡" * 64
        peer = await rig.peer(f"CREATE_ROOM {name} 1000000000", "CREATE_ROOM r 007")
        await peer.do("CREATE_ROOM R 1")
        assert await peer.ask("ROOMS") == f"OK R 0 1 r 0 7 {name} 0 1000000000"


async def test_sloppy_lines_are_understood_and_answered_in_order():
    async with open_rig() as rig:
        peer = await rig.peer()
        await peer.write(
            b"\xef\xbb\xbfcreate_room \t r  5 \r\n\r\n  \nnonsense\nJoin_Room r\nrooms"
        )
        answers = await peer.hang_up()
        assert [each.split()[0] for each in answers] == ["OK", "ERROR", "OK", "OK"]
        assert answers[-1] == "OK r 1 5"


async def test_a_seventh_player_is_refused_until_somebody_leaves():
    async with open_rig() as rig:
        await rig.pair()
        waiting = [await rig.peer("JOIN_ROOM r") for _ in range(4)]
        seventh = await rig.peer()
        assert "room is full" in await seventh.ask("JOIN_ROOM r")
        await waiting[0].do("LEAVE_ROOM r")
        await seventh.do("JOIN_ROOM r")


async def test_whoever_hears_that_a_name_is_taken_can_join_that_room():
    async with open_rig() as rig:
        peers = [await rig.peer() for _ in range(4)]
        for peer in peers:
            await peer.write(b"CREATE_ROOM r 5\nJOIN_ROOM r\n")
        answers = [await peer.lines(2) for peer in peers]
        assert [created for created, _ in answers].count("OK") == 1
        assert [joined for _, joined in answers] == ["OK"] * 4


async def test_rooms_come_in_pages_of_fifty():
    async with open_rig() as rig:
        peer = await rig.peer(*(f"CREATE_ROOM r{n:02} {n + 1}" for n in reversed(range(52))))
        assert (await peer.ask("ROOMS")).split()[1::3] == [f"r{n:02}" for n in range(50)]
        assert await peer.ask("ROOMS r49") == "OK r50 0 51 r51 0 52"
        assert await peer.ask("ROOMS r51") == "OK"


async def test_hello_adds_seats_time_and_showdown_for_that_client_only(mock_clock, monkeypatch):
    stack_deck(monkeypatch, FIRST_WINS)
    async with open_rig() as rig:
        curious = await rig.peer()
        assert await curious.ask("HELLO anna") == "OK gamehall 1"
        await curious.do("CREATE_ROOM r 5", "JOIN_ROOM r")
        plain = await rig.peer("JOIN_ROOM r")
        await rig.after(30)
        assert await plain.hang_up() == [f"GAME STARTED r 0 {FIRST_WINS[1]}", "GAME_LOST r 5"]
        assert curious.arrived() == [
            "SEATED r guest#1:anna",
            "SEATED r guest#2",
            f"GAME STARTED r 0 {FIRST_WINS[0]}",
            "TIME r 30",
            f"SHOWDOWN r guest#1:anna 5 {FIRST_WINS[0]}",
            f"SHOWDOWN r guest#2 5 {FIRST_WINS[1]}",
            "GAME_WON r 10",
            "LEFT r guest#2",
        ]
        assert await curious.ask("BALANCE") == "OK 5"


async def test_a_nickname_is_checked_and_does_not_change_at_the_table():
    async with open_rig() as rig:
        peer = await rig.peer("HELLO first", "CREATE_ROOM r 5", "JOIN_ROOM r")
        await peer.line()
        assert "1 to 32" in await peer.ask("HELLO " + "n" * 33)
        await peer.do("HELLO second")
        other = await rig.peer("HELLO", "JOIN_ROOM r")
        assert await other.line() == "SEATED r guest#1:first"
