"""Whole games over TCP, on a virtual clock."""

import re

import pytest

from poker.rules.table import Table
from tests.support.poker import FIRST_WINS, NO_PAIR, SECOND_WINS, TIE, open_rig, stack_deck

pytestmark = pytest.mark.portable


async def test_the_second_player_gets_its_answer_and_then_a_hand(mock_clock):
    async with open_rig() as rig:
        one = await rig.peer("CREATE_ROOM r 5", "JOIN_ROOM r")
        await rig.after(100)
        assert one.arrived() == []
        two = await rig.peer("JOIN_ROOM r")
        deals = [await one.line(), await two.line()]
        assert all(re.fullmatch(r"GAME STARTED r 0( (1[0-3]|[1-9])[RGAV]){6}", d) for d in deals)
        assert len({card for deal in deals for card in deal.split()[4:]}) == 12


async def test_the_last_bet_ends_the_game_and_a_second_bet_replaces_the_first(
    mock_clock, monkeypatch
):
    stack_deck(monkeypatch, SECOND_WINS)
    async with open_rig() as rig:
        one, two = await rig.pair()
        await one.do("BET r 100", "BET r 8")
        await two.write(b"BET r 6\nBET r 7\n")
        assert await two.lines(3) == [
            "OK",
            "ERROR betting is closed; wait for the next deal",
            "GAME_WON r 14",
        ]
        assert await one.line() == "GAME_LOST r 8"


async def test_after_thirty_seconds_the_silent_stake_the_minimum(mock_clock, monkeypatch):
    stack_deck(monkeypatch, SECOND_WINS)
    async with open_rig() as rig:
        one, two = await rig.pair()
        await one.do("BET r 20")
        await rig.after(29.999)
        assert one.arrived() == []
        await rig.after(0.001)
        assert (one.arrived(), two.arrived()) == (["GAME_LOST r 20"], ["GAME_WON r 25"])


async def test_a_last_bet_on_the_deadline_with_a_duplicate_gives_one_result_each(mock_clock):
    for _ in range(10):  # Trio runs the bet and the deadline in either order.
        async with open_rig() as rig:
            one, two = await rig.pair()
            await one.do("BET r 5")
            await two.write(b"BET r 9\nBET r 9\n")
            mock_clock.jump(30)
            await rig.quiet()
            verbs = [line.split()[0] for line in one.arrived() + two.arrived()]
            assert [verb[:5] for verb in verbs].count("GAME_") == 2 and len(verbs) == 4
            assert await rig.query("SELECT count(*) FROM games") == [(1,)]
            assert sum((await rig.balances()).values()) == 0


async def test_in_the_pause_bets_are_refused_and_leaving_is_free(mock_clock, monkeypatch):
    stack_deck(monkeypatch, FIRST_WINS, FIRST_WINS)
    async with open_rig() as rig:
        one, two = await rig.pair()
        await rig.after(30)
        await rig.after(0.5)
        assert (one.arrived(), two.arrived()) == (["GAME_WON r 10"], ["GAME_LOST r 5"])
        assert "no hand" in await one.ask("BET r 5")
        await two.do("LEAVE_ROOM r", "JOIN_ROOM r")
        await rig.after(0.25)
        assert two.arrived() == []
        await rig.after(0.25)
        assert two.arrived() == [f"GAME STARTED r 0 {FIRST_WINS[1]}"]
        assert await two.ask("BALANCE") == "OK -5"


async def test_a_pot_without_a_winner_and_a_remainder_carry_over(mock_clock, monkeypatch):
    stack_deck(monkeypatch, TIE, NO_PAIR, FIRST_WINS)
    async with open_rig(pause=0) as rig:
        one, two = await rig.pair()
        await one.do("BET r 6")
        for _ in range(3):
            await rig.after(30)
        assert [" ".join(line.split()[:4]) for line in two.arrived()] == [
            "GAME_WON r 5",
            "GAME STARTED r 1",
            "GAME_LOST r 5",
            "GAME STARTED r 11",
            "GAME_LOST r 5",
            "GAME STARTED r 0",
        ]
        assert "GAME_WON r 21" in one.arrived()
        assert await rig.balances() == {"guest#1": 10, "guest#2": -10}


async def test_the_total_can_be_the_balance(mock_clock, monkeypatch):
    stack_deck(monkeypatch, FIRST_WINS)
    async with open_rig(pause=0, total_credits="balance") as rig:
        peers = await rig.pair()
        await rig.after(30)
        assert [peer.arrived()[1].split()[3] for peer in peers] == ["5", "-5"]


async def test_a_player_who_joins_during_a_game_waits_for_the_next(mock_clock):
    async with open_rig(pause=0) as rig:
        await rig.pair()
        late = await rig.peer("JOIN_ROOM r")
        assert "no hand" in await late.ask("BET r 5")
        await rig.after(30)
        assert [line[:12] for line in late.arrived()] == ["GAME STARTED"]


async def test_a_player_who_bets_and_leaves_loses_even_after_coming_back(monkeypatch):
    stack_deck(monkeypatch, ("13R 13G 13A 13V 1G 2G", FIRST_WINS[0]))
    async with open_rig(pause=0) as rig:
        one, two = await rig.pair()
        await one.do("BET r 20", "LEAVE_ROOM r", "JOIN_ROOM r")
        assert "no hand" in await one.ask("BET r 5")
        await two.do("BET r 5")
        assert await two.line() == "GAME_WON r 25"
        assert await one.line() == "GAME_LOST r 20"
        assert (await one.line()).startswith("GAME STARTED")


async def test_closing_the_connection_leaves_every_room(mock_clock, monkeypatch):
    stack_deck(monkeypatch, TIE, TIE)
    async with open_rig() as rig:
        one, two = await rig.pair("a")
        await one.do("CREATE_ROOM b 7", "JOIN_ROOM b")
        await two.do("JOIN_ROOM b")
        await one.line()
        await one.do("BET a 5", "BET b 7")
        await two.hang_up()
        assert sorted(await one.lines(2)) == ["GAME_WON a 10", "GAME_WON b 14"]
        assert await one.ask("ROOMS") == "OK a 1 5 b 1 7"
        assert await rig.balances() == {"guest#1": 12, "#house": -12}


async def test_a_pot_that_everyone_left_goes_to_the_house_with_its_room(mock_clock):
    async with open_rig() as rig:
        one, two = await rig.pair()
        await one.do("BET r 6", "LEAVE_ROOM r")
        await two.do("LEAVE_ROOM r")
        assert [await one.line(), await two.line()] == ["GAME_LOST r 6", "GAME_LOST r 5"]
        await rig.after(3599)
        assert await rig.balances() == {"guest#1": -6, "guest#2": -5, "pot#r": 11}
        await rig.after(1)
        assert "no such room" in await one.ask("JOIN_ROOM r")
        assert await rig.balances() == {"guest#1": -6, "guest#2": -5, "#house": 11}


async def test_a_room_with_somebody_in_it_stays(mock_clock):
    async with open_rig() as rig:
        peer = await rig.peer("CREATE_ROOM r 5")
        await rig.after(3000)
        await peer.do("JOIN_ROOM r")
        await rig.after(9000)
        await peer.do("LEAVE_ROOM r")
        await rig.after(3000)
        assert await peer.ask("ROOMS") == "OK r 0 5"


async def test_only_a_seed_repeats_deals():
    async def first_hand(**settings):
        async with open_rig(**settings) as rig:
            one = await rig.peer("CREATE_ROOM r 5", "JOIN_ROOM r")
            await rig.peer("JOIN_ROOM r")
            return await one.line()

    assert await first_hand(seed=0) == await first_hand(seed=0) != await first_hand(seed=1)
    assert await first_hand() != await first_hand()


async def test_a_bug_in_one_game_voids_it_and_spares_the_rest(mock_clock, monkeypatch, logs):
    async with open_rig(stack=5) as rig:
        one, _ = await rig.pair()
        with monkeypatch.context() as patch:
            patch.setattr(Table, "showdown", lambda _: 1 / 0)
            await rig.after(30)
        assert [each["ended"] for each in logs if each["event"] == "internal error"] == ["game"]
        logs.clear()
        await one.do("JOIN_ROOM r")
        await rig.peer("JOIN_ROOM r")
        assert (await one.line()).startswith("GAME STARTED r 0")


async def test_a_stack_is_reserved_across_rooms(mock_clock, monkeypatch):
    stack_deck(monkeypatch, SECOND_WINS)
    async with open_rig(stack=20) as rig:
        one, two = await rig.pair()
        await one.do("CREATE_ROOM dear 16", "CREATE_ROOM fair 15")
        assert "you have 15 free" in await one.ask("JOIN_ROOM dear")
        assert "at most 20" in await one.ask("BET r 21")
        await one.do("JOIN_ROOM fair", "BET r 20")
        assert await one.ask("BALANCE") == "OK 20"
        await two.do("BET r 5")
        await rig.after(1)
        await rig.after(100)
        assert (one.arrived(), two.arrived()) == (["GAME_LOST r 20"], ["GAME_WON r 25"])
        assert await rig.balances() == {"guest#2": 40, "#house": -40}


@pytest.mark.parametrize("freed_by", ["a lower bet", "a win"])
async def test_a_room_short_of_credits_deals_as_soon_as_they_come_free(freed_by, monkeypatch):
    stack_deck(monkeypatch, FIRST_WINS)
    async with open_rig(stack=20, pause=0) as rig:
        one, two = await rig.pair()
        await one.do("CREATE_ROOM b 10", "JOIN_ROOM b", "BET r 20")
        waiting = await rig.peer("JOIN_ROOM b")
        await rig.quiet()
        assert waiting.arrived() == []
        await (one.do("BET r 10") if freed_by == "a lower bet" else two.do("BET r 5"))
        assert (await waiting.line()).startswith("GAME STARTED b")


async def test_leaving_after_the_game_keeps_its_win_and_misses_the_next_deal(monkeypatch):
    stack_deck(monkeypatch, FIRST_WINS)
    async with open_rig(pause=0) as rig:
        one, two = await rig.pair()
        await one.do("LEAVE_AFTER r", "BET r 5")
        await two.do("BET r 5")
        assert [await one.line(), await two.line()] == ["GAME_WON r 10", "GAME_LOST r 5"]
        assert await one.ask("LEAVE_AFTER r") == "ERROR you are not in this room"
        await two.do("LEAVE_AFTER r")  # It has no hand, so it leaves at once.
        assert await two.ask("ROOMS") == "OK r 0 5"
