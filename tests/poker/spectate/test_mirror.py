import contextlib
import itertools
import json
import re
import urllib.parse

import pytest
import trio

from gamehall.net.guesses import MAX_WAITING
from gamehall.web import feed
from poker.spectate.section import PokerSection
from poker.spectate.settings import PokerWebSettings
from tests.support.isola import until
from tests.support.poker import FIRST_WINS, NINES, NO_PAIR, hash_quickly, open_rig, stack_deck
from tests.support.spectators import UPGRADE, open_gallery

CARD = re.compile(rb"\b\d{1,2}[RGAV]\b")
ONE, TWO = "guest#1", "guest#2"


@contextlib.asynccontextmanager
async def open_both(*, token=None, max_withheld=256, **settings):
    web = PokerWebSettings(referee_token=token, max_withheld=max_withheld)
    async with (
        open_rig(**{"pause": 600, "bet_time": 600} | settings) as rig,
        open_gallery(PokerSection(rig.server, web)) as gallery,
    ):
        yield rig, gallery


async def caught_up(rig, viewers, room="r"):
    """Have `viewers` read all that they have been sent so far."""
    marker = await rig.peer()
    await marker.ask(f"LEAVE_ROOM {room}")
    for viewer in viewers:
        await viewer.next("message", text="ERROR you are not in this room")


async def test_mirrored_lines_equal_what_the_players_sent_and_received():
    async with open_both() as (rig, gallery):
        viewer = await gallery.watch("/ws/poker")
        peers = {name: await rig.peer("BALANCE") for name in (ONE, TWO)}
        sent, heard = {ONE: [], TWO: []}, {ONE: [], TWO: []}
        script = [
            (ONE, "create_room  szoba/é 5"),
            (ONE, "JOIN_ROOM\tszoba/é"),
            (TWO, "CREATE_ROOM szoba/é 9"),
            (TWO, "JOIN_ROOM szoba/é"),
            (ONE, "BET szoba/é 1"),
            (ONE, "BET szoba/é lots"),
            (ONE, "bet szoba/é 007"),
            (ONE, "BET szoba/é 8"),
            (TWO, "BET szoba/é 50"),
        ]
        for name, command in script:
            sent[name].append(command)
            heard[name].append(await peers[name].ask(command))
            while heard[name][-1].startswith("GAME"):
                heard[name].append(await peers[name].line())
        for name, peer in peers.items():
            heard[name].append(await peer.line())
            await viewer.next("message", to=name, text=heard[name][-1])
        for name in peers:
            assert viewer.texts(**{"from": name, "to": "server"}) == sent[name]
            assert viewer.texts(**{"from": "server", "to": name}) == heard[name]


async def everything_on_offer(rig, gallery, viewers):
    """Every byte for a spectator who came before the deal, and for one who comes now."""
    viewers += [await gallery.watch(path) for path in ("/ws/poker", "/ws/poker/r")]
    await caught_up(rig, viewers)
    viewers.append(await gallery.watch("/ws/lobby"))
    routes = (await gallery.api(""))["routes"]
    paths = [route.replace("*", key) for route in routes for key in ("r", "1", "0")]
    paths += ["/", "/healthz", "/metrics", "/api/poker/games?room=r", "/ws/poker/r?token="]
    answers = [await gallery.get(path) for path in paths]
    return [viewer.bytes for viewer in viewers] + [answer.body for answer in answers]


@pytest.mark.parametrize("total_credits", ["pot", "balance"])
async def test_no_byte_for_a_spectator_holds_a_secret_during_betting(total_credits, monkeypatch):
    hash_quickly(monkeypatch)
    stack, bet, earlier, refused, seed = 90_000_000, 31_415_926, 27_182_818, 161_803_398, 577215664
    settings = {"stack": stack, "seed": seed, "total_credits": total_credits, "token": "sesame"}
    async with open_both(**settings) as (rig, gallery):
        await rig.peer("CREATE_ROOM r 5", f"CREATE_ROOM dear {stack}")
        viewers = [await gallery.watch(path) for path in ("/ws/poker", "/ws/poker/r")]
        one = await rig.peer("LOGIN anna hunter2hunter2", "HELLO", "JOIN_ROOM r")
        two = await rig.peer("JOIN_ROOM r")
        await one.lines(4)
        await one.do(f"BET r {earlier}", f"bet r {bet}", "BALANCE")
        for line in [
            f"BET r {refused}",
            "JOIN_ROOM dear",
            f"JOIN_ROOM r BET r {bet}",
            f"BTE r {bet}",
        ]:
            assert (await one.ask(line)).startswith("ERROR")

        seen = b"\n".join(await everything_on_offer(rig, gallery, viewers))
        seen = re.sub(rb"\d+\.\d{3,}(e.\d+)?", b"", seen)  # Times could hold any digits.
        secrets = [bet, earlier, refused, bet + 5, stack - bet, seed, "hunter2", "sesame"]
        assert [each for each in secrets if str(each).encode() in seen] == []
        assert not CARD.search(seen)
        assert [each["player"] for each in viewers[0].of_type("bet")] == ["anna"]
        assert viewers[3].snapshot["room"]["hands"][0] == {
            "player": "anna",
            "has_bet": True,
            "left": False,
        }

        await two.write(b"BET r 5\n")
        await viewers[0].next("showdown")
        told = [bet, earlier, refused, bet + 5, stack - bet]
        assert all(str(each).encode() in viewers[0].bytes for each in told)
        assert len(set(CARD.findall(viewers[0].bytes))) == 12


async def test_spectators_get_the_same_events_whatever_is_dealt_and_bet():
    async def events_during(seed, bets):
        async with open_both(seed=seed) as (rig, gallery):
            viewer = await gallery.watch("/ws/poker")
            one, _ = await rig.pair()
            for amount in bets:
                await one.ask(f"BET r {amount}")
            await caught_up(rig, [viewer])
            return re.sub(r'"(time|started|time_left)": [\d.]+', "", json.dumps(viewer.events))

    assert await events_during(1, [5]) == await events_during(2, [1, 999_999, "x", 77])


async def test_free_credits_stay_secret_until_the_other_room_has_shown_down():
    async with open_both(stack=1000) as (rig, gallery):
        viewer = await gallery.watch("/ws/poker")
        one, two = await rig.pair()
        await one.do("BET r 617", "CREATE_ROOM s 5", "JOIN_ROOM s")
        three = await rig.peer("JOIN_ROOM s")
        await one.line()
        assert await one.ask("BET s 999") == "ERROR not enough credits: you can bet at most 383"
        await one.do("BET s 5")
        await three.write(b"BET s 5\n")
        await viewer.next("showdown", topic="poker/s")
        assert not [text for text in viewer.texts() if re.search("383|999|617", text)]
        await two.do("BET r 5")
        await viewer.next("showdown", topic="poker/r")
        assert viewer.texts(topic="poker/s")[-2:] == [
            "BET s 999",
            "ERROR not enough credits: you can bet at most 383",
        ]


async def test_a_bet_sent_to_the_wrong_room_waits_for_the_game_it_was_meant_for():
    async with open_both() as (rig, gallery):
        viewer = await gallery.watch("/ws/poker")
        one, two = await rig.pair()
        await one.do("CREATE_ROOM s 5", "JOIN_ROOM s")
        assert "no hand" in await one.ask("BET s 617")
        await one.do("LEAVE_ROOM s")
        await viewer.next("left", topic="poker/s")
        assert "BET s 617" not in viewer.texts()
        await one.do("BET r 5")
        await two.do("BET r 5")
        await viewer.next("showdown", topic="poker/r")
        assert "BET s 617" in viewer.texts()


async def test_only_the_four_commands_on_a_real_room_are_mirrored_or_logged(monkeypatch, logs):
    hash_quickly(monkeypatch)
    async with open_both(token="sesame") as (rig, gallery):
        viewers = [await gallery.watch(f"/ws/poker{query}") for query in ("", "?token=sesame")]
        one, two = await rig.pair()
        stranger = await rig.peer()
        for line in [
            "LOGN r hunter2hunter2",
            "r hunter2hunter2",
            "BET hunter2hunter2 5",
            "CREATE_ROOM hunter2hunter2 x",
            "JOIN_ROOM r\rLOGIN anna hunter2hunter2",
            "BET r 5login anna hunter2hunter2",
            "LOGIN r hunter2hunter2",
        ]:
            await stranger.ask(line)
        await one.do("BET r 5"), await two.do("BET r 5")
        for viewer in viewers:
            await viewer.next("showdown")
            assert b"hunter2" not in viewer.bytes
        assert "hunter2" not in repr(logs)


async def test_one_who_comes_during_a_game_gets_its_lines_and_the_winning_cards(monkeypatch):
    stack_deck(monkeypatch, FIRST_WINS)
    async with open_both() as (rig, gallery):
        one, two = await rig.pair()
        await one.do("BET r 7")
        viewer = await gallery.watch("/ws/poker/r")
        await two.do("BET r 9")
        game = (await viewer.next("showdown"))["game"]
        deals = [f"GAME STARTED r 0 {hand}" for hand in FIRST_WINS]
        assert viewer.texts()[:6] == [*deals, "BET r 7", "OK", "BET r 9", "OK"]
        assert viewer.of_type("message")[0]["withheld_since"] < viewer.snapshot["time"]
        assert [(seat["rank"], seat["winning_cards"]) for seat in game["seats"]] == [
            ("pair of 9s", ["9R", "9G"]),
            ("no pair", []),
        ]
        assert (game["pot"], game) == (16, await gallery.api("poker/games/1"))


async def test_lines_over_the_cap_are_counted_and_the_showdown_is_whole():
    async with open_both(max_withheld=10) as (rig, gallery):
        one, two = await rig.pair()
        viewer = await gallery.watch("/ws/poker/r")
        await one.do(*(f"BET r {amount}" for amount in range(10, 30)))
        await two.do("BET r 5")
        game = (await viewer.next("showdown"))["game"]
        assert sum("withheld_since" in each for each in viewer.events) == 10
        assert [each["lines"] for each in viewer.of_type("omitted")] == [2 + 2 * 21 - 10]
        assert [seat["stake"] for seat in game["seats"]] == [29, 5]


async def test_a_bet_refused_between_games_follows_when_the_room_empties():
    async with open_both() as (rig, gallery):
        one = await rig.peer("CREATE_ROOM r 5", "JOIN_ROOM r")
        viewer = await gallery.watch("/ws/poker/r")
        await one.ask("BET r 44")
        await caught_up(rig, [viewer])
        assert "BET r 44" not in viewer.texts()
        await one.hang_up()
        assert "withheld_since" in await viewer.next("message", text="BET r 44")


@pytest.mark.parametrize(
    ("query", "headers"),
    [("?token=sz%C3%A9z%C3%A1m", {}), ("", {"Authorization": "Bearer szézám"})],
)
async def test_the_referee_sees_hands_and_bets_live(query, headers, monkeypatch):
    stack_deck(monkeypatch, FIRST_WINS)
    async with open_both(token="szézám") as (rig, gallery):
        referee = await gallery.watch(f"/ws/poker{query}", headers)
        one, _ = await rig.pair()
        await one.do("BET r 77")
        assert (await referee.next("bet"))["stake"] == 77
        assert {f"GAME STARTED r 0 {NINES}", "BET r 77"} <= set(referee.texts())
        hands = (await gallery.watch(f"/ws/poker/r{query}", headers)).snapshot["room"]["hands"]
        assert [(" ".join(each["cards"]), each["stake"]) for each in hands] == [
            (NINES, 77),
            (NO_PAIR[0], 5),
        ]


@pytest.mark.parametrize(("token", "given"), [("sesame", "sesam"), (None, "None"), ("", "x")])
async def test_a_wrong_token_gets_403(token, given):
    async with open_both(token=token) as (_, gallery):
        assert (await gallery.get(f"/ws/poker?token={given}", UPGRADE)).status == 403


async def test_guesses_of_the_token_are_slowed_as_a_whole(mock_clock):
    statuses = []

    async def guess():
        statuses.append((await gallery.get("/ws/poker?token=guess", UPGRADE)).status)

    async with open_both(token="secret") as (rig, gallery), trio.open_nursery() as nursery:
        await guess()
        for _ in range(MAX_WAITING + 3):
            nursery.start_soon(guess)
        await until(lambda: statuses == [403, 429, 429])
        await rig.after(0.25)
        await until(lambda: len(statuses) > 3)
        assert statuses[3:] == [403]
        nursery.cancel_scope.cancel()


@pytest.mark.parametrize("name", ["<img/src=x/onerror=alert(1)>", "szoba/é?#%41+", ".."])
async def test_any_room_can_be_followed_by_its_encoded_name(name):
    async with open_both() as (rig, gallery):
        quoted = urllib.parse.quote(name, safe="")
        assert (await gallery.get(f"/ws/poker/{quoted}", UPGRADE)).status == 404
        await rig.peer(f"CREATE_ROOM {name} 5")
        for path in (f"/ws/poker/{quoted}", f"/ws/poker?only={quoted}"):
            assert (await gallery.watch(path)).snapshot["topic"] == f"poker/{name}"
        assert (await gallery.api(f"poker/rooms/{quoted}"))["name"] == name


async def test_spectators_of_a_removed_room_are_told_so():
    async with open_both(max_rooms=1) as (rig, gallery):
        await rig.peer("CREATE_ROOM r 5")
        viewer = await gallery.watch("/ws/poker/r")
        await rig.peer("CREATE_ROOM s 5")
        assert await viewer.until_closed() == (1000, "the room was removed")
        assert viewer.events[-1]["type"] == "room_removed"


async def test_a_game_that_nobody_watches_encodes_nothing(monkeypatch):
    monkeypatch.setattr(feed, "_encode", None)
    async with open_both() as (rig, _):
        one, two = await rig.pair()
        await one.do("BET r 5"), await two.do("BET r 5")
        assert (await one.line()).startswith("GAME_")


async def test_rooms_games_and_standings_come_in_pages(monkeypatch):
    hash_quickly(monkeypatch)
    stack_deck(monkeypatch, *itertools.repeat(FIRST_WINS, 3))
    async with open_both() as (rig, gallery):
        for bet, room in enumerate("abc", start=10):
            logins = [[f"LOGIN {room}{seat} hunter2hunter2"] for seat in (1, 2)]
            one, two = await rig.pair(room, 5, *logins)
            await one.do(f"BET {room} 5"), await two.do(f"BET {room} {bet}")
            await one.line()

        async def page(path, field):
            answer = await gallery.api(f"poker/{path}")
            return [each[field] for each in answer[path.partition("?")[0]]], answer["next"]

        assert await page("rooms?limit=2", "name") == (["a", "b"], "b")
        assert await page("rooms?after=b", "name") == (["c"], None)
        assert await page("games?limit=2", "id") == ([3, 2], 2)
        assert await page("games?before=2", "id") == ([1], None)
        assert await page("games?room=b", "id") == ([2], None)
        assert await page("standings?limit=2", "player") == (["c1", "b1"], 3)
        assert await page("standings?from=6", "net") == ([-12], None)
        assert await page("games?room=a", "id") == ([1], None)
        assert await page("games?room=a&before=2", "id") == ([1], None)


async def test_the_lobby_and_the_metrics_count_rooms_and_games():
    async with open_both() as (rig, gallery):
        await rig.peer(*(f"CREATE_ROOM empty{number} 5" for number in range(20)))
        await rig.pair()
        summary = (await gallery.watch("/ws/lobby")).snapshot["poker"]
        assert (summary["total"], summary["playing"], len(summary["rooms"])) == (21, 1, 12)
        assert summary["rooms"][0]["name"] == "r"
        metrics = await gallery.metrics()
        assert [metrics[f"gamehall_poker_{n}"] for n in ("rooms", "games", "connections")] == [
            21,
            1,
            3,
        ]
