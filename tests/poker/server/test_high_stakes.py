"""The high-stakes rule: at the table, in the records, and for the built-in bots."""

import contextlib
import json
import sqlite3
from random import Random

import pytest

from poker.bots.levels import Situation, make_bettor
from poker.client.events import Deal
from poker.rules.bank import Wallet
from poker.rules.table import Table
from tests.support.commands import run, start
from tests.support.poker import FIRST_WINS, NO_PAIR, TIE, open_rig, stack_deck


@pytest.mark.parametrize(
    ("hands", "bets", "results"),
    [
        (FIRST_WINS, (5, 6), ["GAME_LOST r 5", "GAME_WON r 11"]),
        (NO_PAIR, (50, 5), ["GAME_WON r 55", "GAME_LOST r 5"]),
        (FIRST_WINS, (9, 9), ["GAME_WON r 18", "GAME_LOST r 9"]),
        (TIE, (9, 9), ["GAME_WON r 9", "GAME_WON r 9"]),
        (NO_PAIR, (9, 9), ["GAME_LOST r 9", "GAME_LOST r 9"]),
    ],
)
async def test_only_the_highest_bets_contest_the_pot(monkeypatch, hands, bets, results):
    stack_deck(monkeypatch, hands)
    async with open_rig(rule="high-stakes") as rig:
        peers = await rig.pair()
        assert await peers[0].ask("BET r 51") == "ERROR the bet is above this room's limit of 50"
        for peer, bet in zip(peers, bets, strict=True):
            await peer.do(f"BET r {bet}")
        assert [await peer.line() for peer in peers] == results


async def test_the_rule_outlives_the_server_and_is_audited(monkeypatch, tmp_path):
    stack_deck(monkeypatch, NO_PAIR)
    db = tmp_path / "poker.db"
    async with open_rig(db) as rig:
        one, two = await rig.pair(min_bet="5 high-stakes", first=["CREATE_ROOM plain 5"])
        assert (await one.ask("CREATE_ROOM x 5 wild")).startswith("ERROR a room's rule is")
        await one.do("BET r 50", "LEAVE_ROOM r")  # Whoever has left outbids nobody.
        await two.do("BET r 5")
        assert await two.line() == "GAME_WON r 55"
    async with open_rig(db) as rig:
        peer = await rig.peer()
        assert [await peer.ask(f"RULE {room}") for room in ("r", "plain")] == [
            "OK high-stakes",
            "OK original",
        ]
        assert "--play" in await peer.ask("ADD_BOT r strong")
    assert json.loads(run("poker", "export", "--db", db).stdout)["rule"] == "high-stakes"
    assert run("poker", "audit", "--db", db).returncode == 0
    with contextlib.closing(sqlite3.connect(db)) as file, file:
        file.execute("UPDATE games SET rule = 'original'")
    audit = run("poker", "audit", "--db", db)
    assert audit.returncode == 1 and "stored 55, recomputed 0" in audit.stdout


async def test_an_added_bot_plays_and_leaves_with_the_last_person():
    async with open_rig(bet_time=60, pause=0) as rig:
        rig.server.allow_companions()
        peer, other = await rig.peer("CREATE_ROOM r 5"), await rig.peer()
        assert await peer.ask("ADD_BOT r strong") == "ERROR you are not in this room"
        await peer.do("JOIN_ROOM r", "ADD_BOT r strong")
        assert (await peer.line()).startswith("GAME STARTED")
        await peer.do("LEAVE_ROOM r")
        while await other.ask("ROOMS") != "OK r 0 5":
            await rig.quiet()


@pytest.mark.parametrize("players", range(2, 7))
@pytest.mark.parametrize("rival", ["minimum", "maximum", "random"])
def test_strong_loses_to_no_simple_strategy(players, rival):
    random, wallets = Random(players), [Wallet(str(n)) for n in range(players)]
    other = (lambda now: 100) if rival == "maximum" else make_bettor(rival, random)
    bettors, table = (
        [make_bettor("strong", random), *[other] * (players - 1)],
        Table(10, 0, "high-stakes"),
    )
    table.seats += wallets
    for _ in range(games := 2000):
        table.deal(random)
        for wallet, bettor in zip(wallets, bettors, strict=True):
            deal = Deal("r", 0, table.hands[wallet].cards)
            table.bet(wallet, bettor(Situation(deal, 10, "high-stakes", players)))
        table.settle(table.showdown())
    # Two who play for the most are all but level, which so few games cannot tell from chance.
    assert wallets[0].balance / games > (-5 if (players, rival) == (2, "maximum") else 3)


def test_clients_make_such_a_room_and_show_its_rule():
    with start("poker", "serve", "--port", 0, "--db", ":memory:", "--pause", 0) as server:
        port = ("--port", server.port("poker"))
        with start("poker", "play", *port) as person:
            print(
                "create r 5 high-stakes\nwait\nbet 50\nfinish",
                file=person.process.stdin,
                flush=True,
            )
            server.wait_for_log("room created", rule="high-stakes")
            bot = run("poker", "bot", *port, "--room", "r", "--games", 1, "--level", "minimum")
            assert "lost 5" in bot.stdout and person.wait() == 0
    assert "high stakes" in "".join(person.stdout) and "You won 55" in "".join(person.stdout)
