import json

import pytest
import trio
from click.testing import CliRunner

import poker
from poker.bots.bot import Bot
from poker.cli import bot as bot_command
from poker.server.demo import run_demo
from tests.support.commands import run, start
from tests.support.poker import FIRST_WINS, SECOND_WINS, open_rig, stack_deck


def test_a_bot_and_a_strategy_function_play_each_other_in_two_rooms(tmp_path):
    with start("poker", "serve", "--port", 0, "--pause", 0, cwd=tmp_path) as server:
        port = server.port("poker")
        rooms = ["--room", "a", "--room", "b", "--min-bet", 7]
        account = {"env": {"POKER_PASSWORD": "pw-1"}}
        with start(
            "poker", "bot", "--port", port, *rooms, "--name", "al", "--json", **account
        ) as bot:
            server.wait_for_log("room created", room="b")
            poker.run_bot(lambda deal, least: least + 1, ["a", "b"], port=port, games=6)
            assert bot.stop() == 0
        games = [
            json.loads(line) for line in run("poker", "export", cwd=tmp_path).stdout.splitlines()
        ]
    stakes = {
        (seat["player"] == "al", seat["stake"]) for game in games[:5] for seat in game["seats"]
    }
    assert {(True, 7), (False, 8)} <= stakes <= {(True, 7), (False, 8), (False, 7)}
    assert json.loads(bot.stdout[0]).keys() == {"room", "won", "credits", "net"}


async def test_a_bot_plays_just_the_wanted_games_and_knows_its_net_result(mock_clock):
    async with open_rig() as rig, poker.connect(port=rig.port) as client:
        await rig.peer("CREATE_ROOM a 3", "CREATE_ROOM b 4", "JOIN_ROOM a", "JOIN_ROOM b")
        bot = Bot(client, games=4)
        await bot.sit_down("ab")
        async with trio.open_nursery() as nursery:
            nursery.start_soon(bot.play)
            while nursery.child_tasks:
                await rig.after(30)
        assert (bot.games, bot.net) == (4, await client.balance())
        assert [room.seats for room in await client.rooms()] == [1, 1]
        assert await rig.query("SELECT count(*) FROM games") == [(4,)]


async def test_a_bot_says_why_it_cannot_sit_down():
    async with open_rig(max_bet=5) as rig, poker.connect(port=rig.port) as client:
        with pytest.raises(poker.GamehallError, match=r"Cannot join r: .* from 1 to 5"):
            await Bot(client).sit_down(["r"])


@pytest.mark.parametrize(
    ("args", "cure"),
    [
        ([], "--room NAME"),
        (["--room", "a b"], "without whitespace"),
        (["--room", "a", "--plain", "--name", "al"], "--plain never sends"),
        (["--room", "a", "--name", "guest"], "reserved"),
    ],
)
def test_wrong_usage_is_explained(args, cure):
    result = CliRunner().invoke(bot_command.command, args)
    assert result.exit_code == 2 and cure in result.output


async def test_demo_bots_keep_playing_even_when_their_stacks_run_out(mock_clock):
    async with open_rig(stack=10, bet_time=4) as rig, trio.open_nursery() as nursery:
        nursery.start_soon(run_demo, rig.server)
        while await rig.query("SELECT count(*) < 4 FROM games WHERE room = 'lobby'") == [(1,)]:
            await rig.after(1)
        assert all(len(room.table.seats) < 6 for room in rig.server.lobby.rooms.values())
        nursery.cancel_scope.cancel()


async def test_a_plain_bot_stakes_a_minimum_that_it_was_never_told(mock_clock, monkeypatch):
    stack_deck(monkeypatch, SECOND_WINS, FIRST_WINS, FIRST_WINS)
    async with open_rig() as rig, poker.connect(port=rig.port, plain=True) as client:
        await rig.peer("CREATE_ROOM r 5", "JOIN_ROOM r")
        await (bot := Bot(client, games=3)).sit_down("r")
        async with trio.open_nursery() as nursery:
            nursery.start_soon(bot.play)
            while nursery.child_tasks:
                await rig.after(1)
        stakes = await rig.query("SELECT json_extract(seats, '$[1].stake') FROM games")
        assert stakes == [(5,)] * 3 and bot.net == -5
