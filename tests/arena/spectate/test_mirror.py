import json

import pytest

from arena.spectate.section import ArenaSection
from gamehall.web import feed
from tests.support.isola import open_rig, play_out, start_round, turn, until
from tests.support.spectators import UPGRADE, open_gallery


@pytest.fixture
def settings():
    return {}


@pytest.fixture
async def rig(settings):
    async with open_rig(**{"size": 4, "bank": 600, "ack_time": 600} | settings) as rig:
        yield rig


@pytest.fixture
async def gallery(rig):
    async with open_gallery(ArenaSection(rig.server), spectator_queue=300_000) as gallery:
        yield gallery


def record_writes(bot):
    written, send = [], bot.send

    async def recording(*messages):
        written.extend(m.decode() if isinstance(m, bytes) else json.dumps(m) for m in messages)
        await send(*messages)

    bot.send = recording
    return written


async def test_mirrored_messages_equal_what_the_bots_sent_and_received(rig, gallery):
    viewer = await gallery.watch("/ws/arena")
    one, two = await rig.connect(), await rig.connect()
    written = [record_writes(one), record_writes(two)]
    await one.acknowledge("init", name="Példa")
    await two.expect("init")
    await two.send('{ "status":\n\t"ok", "note": "é" }'.encode())
    await start_round(one, two)
    await one.send(turn([3, 3], [0, 0]))
    await play_out(one, two)
    await viewer.next("match_ended")
    for player, bot in enumerate((one, two), start=1):
        heard = viewer.texts(**{"from": "server", "to": f"player {player}"})
        assert "".join(heard).encode() == b"".join(bot.reads)
        assert [json.loads(text) for text in heard] == bot.heard
        assert viewer.texts(**{"from": f"player {player}", "to": "server"}) == written[player - 1]
    assert {"init", "start", "move", "error", "over"} == {each["cmd"] for each in one.heard}


async def test_init_and_its_answer_can_be_traced_to_their_match(rig, gallery):
    viewer = await gallery.watch("/ws/arena")
    await rig.join(name="loner", table="elsewhere")
    await rig.join(name="a"), await rig.join(name="b")
    started = await viewer.next("match_started")
    answers = [viewer.texts(arrival=n, topic="arena", to="server") for n in started["arrivals"]]
    assert [json.loads(text)["name"] for (text,) in answers] == started["match"]["players"]


async def test_bytes_that_are_not_text_are_mirrored_with_replacements(rig, gallery):
    one, _ = await rig.begin()
    viewer = await gallery.watch("/ws/arena/1")
    await one.send(b"\xff!")
    assert (await viewer.next("message", to="server"))["text"] == "\ufffd!"


async def test_a_snapshot_and_the_events_after_it_add_up_to_the_record(rig, gallery):
    one, two = await rig.begin()
    await one.send(one.player.answer(((1, 1), (0, 0))))
    await until(lambda: rig.server.matches[1].referee.round.turns)
    viewer = await gallery.watch("/ws/arena/1")
    assert viewer.snapshot["round"]["turns"] == [[[1, 1], [0, 0]]]
    assert viewer.snapshot["clock"]["player"] == 2
    await play_out(*await rig.pair())
    await play_out(one, two)
    assert await viewer.until_closed() == (1000, "the match is over")
    stored = (await gallery.api("arena/matches/1/rounds"))["rounds"]
    played = [[each["step"], each["exclusion"]] for each in viewer.of_type("turn")]
    assert viewer.snapshot["round"]["turns"] + played == stored[0]["turns"] + stored[1]["turns"]
    assert [each["round"] for each in viewer.of_type("round_ended")] == stored
    assert viewer.events[-1]["match"] == await gallery.api("arena/matches/1")
    assert {each["topic"] for each in viewer.events} == {"arena/1"}


async def test_a_clock_event_and_a_fault_say_what_the_wire_does_not(rig, gallery):
    viewer = await gallery.watch("/ws/arena")
    one, _ = await rig.begin()
    await one.send(turn([3, 3], [0, 0]))
    clock, ended = await viewer.next("clock"), await viewer.next("round_ended")
    assert (clock["player"], clock["banks"]) == (1, [600, 600])
    (fault,) = ended["round"]["faults"]
    assert (fault["kind"], fault["turn"], ended["score"]) == (
        "invalid move",
        [[3, 3], [0, 0]],
        [0, 1],
    )


async def test_a_finished_match_gives_its_snapshot_and_closes(rig, gallery):
    await play_out(*await rig.pair())
    viewer = await gallery.watch("/ws/arena/1")
    assert viewer.snapshot["match"]["status"] == "finished"
    assert await viewer.until_closed() == (1000, "the match is over")


async def test_a_result_is_not_shown_before_it_is_stored(rig, gallery):
    await rig.begin()
    match = rig.server.matches[1]
    match.decide()
    assert (await gallery.api("arena/matches/1"))["status"] == "running"
    assert (await gallery.watch("/ws/arena/1")).snapshot["match"]["ended"] is None


@pytest.mark.parametrize("key", ["1", "0", "-1", "one", "1.0", "9" * 30, "%D9%A1", ""])
async def test_an_unknown_match_gets_404(gallery, key):
    assert (await gallery.get(f"/ws/arena/{key}", UPGRADE)).status == 404
    assert (await gallery.get(f"/api/arena/matches/{key}/rounds")).status == 404


async def test_a_match_that_nobody_watches_encodes_nothing(rig, gallery, monkeypatch):
    await rig.begin()
    await gallery.watch("/ws/arena/1")
    monkeypatch.setattr(feed.Feed, "publish", None)
    assert len(set(await play_out(*await rig.pair()))) == 1


@pytest.mark.parametrize("settings", [{"rounds": 60, "size": 7}])
async def test_a_match_goes_on_to_its_end_while_a_spectator_never_reads(rig, gallery):
    stalled = await gallery.watch("/ws/arena", receive_buffer=4096)
    await play_out(*await rig.pair())
    match, rounds = await rig.stored()
    assert (match.status, {each.ending for each in rounds}) == ("finished", {"stuck"})
    await until(lambda: gallery.server.gate.dropped == {"too slow": 1})
    assert (await stalled.until_closed())[0] == 1008


async def test_results_and_live_matches_come_in_pages(rig, gallery):
    for _ in range(3):
        await play_out(*await rig.pair())
    for _ in range(3):
        await rig.begin()

    async def page(path):
        answer = await gallery.api(f"arena/{path}")
        return [match["id"] for match in answer["matches"]], answer["next"]

    assert await page("matches?limit=2") == ([3, 2], 2)
    assert await page("matches?limit=1&before=2") == ([1], None)
    assert await page("live?limit=2") == ([4, 5], 5)
    assert await page("live?limit=1&after=5") == ([6], None)


@pytest.mark.parametrize("settings", [{"rounds": 5}])
async def test_a_page_of_rounds_has_the_score_before_it_and_its_analysis(rig, gallery):
    await play_out(*await rig.pair())
    insert = "INSERT INTO analyses VALUES (1, ?, '{\"turns\": []}')"
    await rig.server.database.commit((insert, [1]), (insert, [4]))
    winners = [each.winner for each in (await rig.stored())[1]]
    page = await gallery.api("arena/matches/1/rounds?from=3&limit=2")
    assert [each["number"] for each in page["rounds"]] == [3, 4]
    assert page["score"] == [winners[:2].count(1), winners[:2].count(2)]
    assert (page["total"], page["next"], page["analyses"]) == (5, 5, {"4": {"turns": []}})
    assert (await gallery.api("arena/matches/1/rounds?from=5"))["next"] is None


async def test_a_damaged_record_is_explained(rig, gallery):
    await play_out(*await rig.pair())
    await rig.server.database.commit(("UPDATE rounds SET record = '{'", ()))
    answer = await gallery.get("/api/arena/matches/1/rounds")
    assert (answer.status, "damaged" in answer.json["error"]) == (500, True)


async def test_the_lobby_stays_small_with_many_matches(rig, gallery):
    for _ in range(15):
        await rig.begin()
    summary = (await gallery.watch("/ws/lobby")).snapshot["arena"]
    assert (summary["live"], len(summary["matches"])) == (15, 12)
    assert summary["matches"][0]["board"] == {
        "round": 1,
        "pieces": [[0, 2], [3, 2]],
        "excluded": [],
    }


async def test_metrics_count_matches_turns_faults_and_commits(rig, gallery):
    one, two = await rig.begin()
    await one.send(b"nonsense")
    await play_out(one, two)
    await rig.begin()
    await until(lambda: len(rig.server.gate.connections) == 2)
    _, rounds = await rig.stored()
    expected = {
        "connections": 2,
        "matches": 1,
        "matches_ended_total": 1,
        "turns_total": len(rounds[1].turns),
        "faults_total invalid input": 1,
        "faults_total disconnected": 0,
        "commit_seconds_count": rig.server.database.commits,
    }
    metrics = await gallery.metrics()
    assert {name: metrics[f"gamehall_arena_{name}"] for name in expected} == expected
