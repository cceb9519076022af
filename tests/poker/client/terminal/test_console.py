import contextlib

import click
import pytest
import trio

import poker
from poker.client.terminal.console import Console, HandChanged
from poker.client.terminal.grammar import Mistake, Order, completions, parse_order
from poker.client.terminal.view import View
from tests.support.poker import FIRST_WINS, SECOND_WINS, open_rig, stack_deck

pytestmark = pytest.mark.portable


class Player:
    def __init__(self, rig, client):
        self.rig, self.shown = rig, []
        self.console = Console(client, lambda text: self.shown.append(click.unstyle(text)))

    async def types(self, *lines):
        """What is shown from the last look until all is quiet."""
        for line in lines:
            await self.console.obey(line)
        await self.rig.quiet()
        text, self.shown = "\n".join(self.shown), []
        return text

    async def faces_opponent(self, room):
        await self.types(f"create {room} 5")
        opponent = await self.rig.peer(f"JOIN_ROOM {room}")
        await opponent.line()
        await opponent.do(f"BET {room} 6")
        await self.rig.quiet()


@contextlib.asynccontextmanager
async def playing(pause=1, **options):
    async with (
        open_rig(pause=pause) as rig,
        poker.connect(port=rig.port, **options) as client,
        trio.open_nursery() as nursery,
    ):
        player = Player(rig, client)
        nursery.start_soon(player.console.follow_events)
        yield player
        nursery.cancel_scope.cancel()


async def test_a_game_shows_rank_time_showdown_and_net_result(mock_clock, monkeypatch):
    stack_deck(monkeypatch, FIRST_WINS)
    async with playing() as player:
        await player.faces_opponent("r")
        await player.rig.after(12)
        assert "9R  9G  4A  3A  2A  1A  pair of 9s   18 s  your bet?" in await player.types("s")
        assert (await player.types("20")).splitlines() == [
            "[r] OK, you bet 20.",
            "[r] Showdown",
            "  * you       9R  9G  4A  3A  2A  1A  pair of 9s   staked 20",
            "    guest#2   6R  5R  4R  3R  2R  1R  no pair      staked 6",
            "[r] You won 26 (net +6). So far +6.",
        ]


async def test_a_plain_client_works_out_its_net_result_too(mock_clock, monkeypatch):
    stack_deck(monkeypatch, FIRST_WINS)
    async with playing(plain=True) as player:
        await player.faces_opponent("r")
        assert "You won 11 (net +6)" in await player.types("bet")
        assert (await player.types("rooms", "BALANCE", "hello")).count("extension") == 3


async def test_a_short_bet_needs_one_obvious_room(mock_clock):
    async with playing() as player:
        assert "in no room" in await player.types("bet 20")
        await player.faces_opponent("a")
        await player.faces_opponent("b")
        assert "as in `bet a 20`" in await player.types("bet 20")
        assert "[b] OK, you bet 9" in await player.types("BET a 8", "b 9")


async def test_a_bet_that_fits_no_hand_says_why(mock_clock):
    async with playing() as player:
        await player.types("create a 5", "create b 5")
        assert "no hand to bet on" in await player.types("bet 20")
        assert "not in that room, but in a, b" in await player.types("bet c 20")
        assert "room comes first" in await player.types("bet 20 a")


async def test_a_bet_that_a_new_deal_overtook_is_not_sent(mock_clock):
    async with playing() as player:
        await player.faces_opponent("r")
        seen = player.console.glance()
        await player.rig.after(30)
        await player.rig.after(1)
        for line in ("bet 20", "BET r 20"):
            with pytest.raises(HandChanged):
                await player.console.obey(line, seen)
        assert "you bet" not in await player.types()
        await player.console.obey("bet 20", player.console.glance())
        assert "you bet 20" in await player.types()


async def test_a_short_bet_does_not_slide_into_another_room(mock_clock):
    async with playing() as player:
        await player.faces_opponent("a")
        await player.rig.after(20)
        await player.types("create b 5")
        await player.rig.peer("JOIN_ROOM b")
        await player.types("wait b", "bet b 5")
        seen = player.console.glance()
        await player.rig.after(10)
        with pytest.raises(HandChanged):
            await player.console.obey("bet 500", seen)


@pytest.mark.parametrize("word", ["leave", "finish"])
async def test_leaving_waits_for_the_result(word, mock_clock, monkeypatch):
    stack_deck(monkeypatch, FIRST_WINS)
    async with playing() as player:
        await player.faces_opponent("r")
        assert "after this game" in await player.types(word)
        assert (await player.types("bet")).endswith("So far +6.\n[r] OK, you have left.")
        assert player.console.done.is_set() == (word == "finish")


async def test_finishing_also_ends_when_the_next_deal_is_quicker_than_our_leaving(mock_clock):
    async with playing(pause=0) as player:
        await player.faces_opponent("r")
        await player.types("finish", "bet")
        await player.rig.after(30)
        assert player.console.view.games == 2
        assert player.console.done.is_set()


@pytest.mark.parametrize("line", ["leave now", "LEAVE_ROOM r"])
async def test_leaving_at_once_loses_the_stake(line, mock_clock, monkeypatch):
    stack_deck(monkeypatch, SECOND_WINS)
    async with playing() as player:
        await player.faces_opponent("r")
        assert "You lost 5. So far -5." in await player.types(line)
        assert player.console.view.rooms == {}


async def test_the_protocols_own_commands_mean_what_they_do_on_the_wire(mock_clock):
    async with playing() as player:
        shown = await player.types("CREATE_ROOM r 5", "ROOMS", "JOIN_ROOM x", "BALANCE")
        assert shown.splitlines()[1:] == [
            "OK r 0 5",
            "ERROR no such room; create it with `create ROOM MIN_BET`",
            "OK 0",
        ]


def test_what_a_server_sends_cannot_steer_the_terminal():
    view, evil = View(), "\x1b]0;x\x07"
    events = [
        poker.UnknownLine(evil),
        poker.Seated(evil, evil),
        poker.Deal(evil, 0, (evil, "1R")),
        poker.Showdown(evil, evil, 1, (evil,)),
        poker.GameOver(evil, True, 1),
    ]
    lines = [click.unstyle(line) for event in events for line in view.apply(event, 0)]
    assert len(lines) >= len(events) and all(line.isprintable() for line in lines)


def test_short_forms_and_slips():
    assert parse_order("b 7 20") == Order("bet", "7", 20)
    assert parse_order("create_room r 5") == Order("create", "r", 5, literal=True)
    slips = {"bet 2.5": "whole number", "bet -1": "whole", "join": "join ROOM", "jion r": "`join`"}
    for line, hint in (slips | {"logn anna secret": "`login`"}).items():
        with pytest.raises(Mistake, match=hint):
            parse_order(line)


def test_completion_offers_commands_and_the_rooms_that_fit():
    def offered(typed):
        return completions(typed, seated=["red"], listed=["red", "rose"])

    assert [offered("b"), offered("j r"), offered("bet ")] == [
        ["bet", "balance"],
        ["rose"],
        ["red"],
    ]
