"""People who leave or resign, as a bot and the feed see it. No browser is needed for that."""

import contextlib
import json

import pytest
import trio
from trio_websocket import wrap_client_stream

from arena.spectate.section import ArenaSection
from gamehall.web import spectator
from gamehall.web.server import open_web
from gamehall.web.settings import VisitorSettings
from tests.support.isola import OK, open_rig, turn
from tests.support.spectators import Gallery

QUERY = "key=" + "k" * 20


@contextlib.asynccontextmanager
async def open_table(**web):
    """A TCP bot that owes its first turn, the websocket of its opponent, and a spectator."""
    settings = VisitorSettings(web=0, play=True, **web)
    async with (
        open_rig(size=4, rounds=3) as rig,
        open_web(settings, "localhost", [ArenaSection(rig.server, play=True)]) as server,
        await trio.open_tcp_stream("localhost", server.port) as stream,
        trio.open_nursery() as nursery,
    ):
        bot = await rig.join()
        person = await wrap_client_stream(
            nursery, stream, "localhost", f"/play/arena?{QUERY}", message_queue_size=0
        )
        for _ in ("init", "start"):
            await person.get_message()
            await person.send_message(json.dumps(OK))
        await bot.acknowledge()
        await bot.expect("move")
        with contextlib.ExitStack() as stack:
            yield rig, bot, person, await Gallery(server, stack).watch("/ws/arena/1")
        nursery.cancel_scope.cancel()


@pytest.mark.parametrize(
    ("close_code", "departure"),
    [(4000, "resigned"), (1001, "stayed away")],
    ids=["resign", "leave"],
)
async def test_a_bot_hears_of_a_departure_after_its_turn_as_a_disconnection(close_code, departure):
    async with open_table(away_time=0) as (rig, bot, person, _):
        await person.aclose(close_code)
        assert await bot.has_heard_nothing()
        await bot.send(turn([1, 2], [0, 0]))
        await bot.expect_error("disconnected", 2)
        assert await bot.play_out() == 1
        match, [round_] = await rig.stored()
        assert match.score == (3, 0) and round_.faults[0].departure == departure


async def test_a_bot_that_hangs_does_not_hold_up_a_resignation(monkeypatch):
    monkeypatch.setattr("arena.match.match._LAST_ANSWER_TIME", 0.01)
    async with open_table() as (_, _, person, viewer):
        await person.aclose(4000)
        assert (await viewer.next("match_ended"))["match"]["winner"] == 1


async def test_a_page_that_falls_silent_is_away_until_it_answers_again(monkeypatch):
    monkeypatch.setattr(spectator, "_PROBE_GAP", 0.01)
    monkeypatch.setattr(spectator, "_PROBE_TIME", 0.2)
    async with open_table(away_time=100) as (_, bot, person, viewer):
        # This client reads nothing more, not even pings, until its message has been taken.
        await bot.send(turn([1, 2], [0, 0]))
        while not (event := await viewer.next("presence"))["away"]:
            pass
        [absence] = event["away"]
        assert absence["player"] == 2 and 90 < absence["until"] - event["time"] <= 100
        await person.get_message()
        await viewer.next("presence", away=[])
