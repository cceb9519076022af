import contextlib
import csv
import io
import json
import os
import random
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import arena
from arena.records import matches as records
from gamehall.storage.files import open_for_reading, open_for_writing
from tests.support.commands import run, start, wait_until
from tests.support.isola import first_legal, naive_bot

pytestmark = pytest.mark.portable

FIXTURE = Path(__file__).parents[2] / "fixtures" / "arena-format-1.db"
KILLS = int(os.environ.get("GAMEHALL_KILLS", "3"))


@pytest.fixture
def old_records(tmp_path):
    """A drawn match with a fault, a forfeited one, and an aborted one."""
    return shutil.copy(FIXTURE, tmp_path / "arena.db")


def test_server_adds_to_old_records_and_they_can_be_read_meanwhile(old_records):
    with start(
        "arena", "serve", "--port", 0, "--db", old_records, "--opponent", "random"
    ) as server:
        naive_bot(server.port("arena"))
        listed = json.loads(run("arena", "history", "--db", old_records, "--json").stdout)
    assert [(match["id"], match["status"]) for match in listed] == [
        (4, "finished"),
        (3, "aborted"),
        (2, "finished"),
        (1, "finished"),
    ]


def test_history_filters_by_player(old_records):
    lines = run("arena", "history", "--db", old_records, "--player", "Példa").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["match", "1"]


def test_replay_shows_the_boards_and_the_offending_message(old_records):
    output = run("arena", "replay", 1, "--db", old_records).stdout
    assert "Turn 1: " in output and "It sent: {'move': '\\x1b[2J'}" in output
    assert "single quotes" in output and "\x1b" not in output


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ([99], "no match 99"),
        ([10**30], "no match"),
        ([1, "--round", 9], "not played"),
        ([1, "--db", "x"], "no records at x"),
    ],
)
def test_replay_of_what_is_not_there_says_so(old_records, args, reason):
    result = run("arena", "replay", *args, cwd=old_records.parent)
    assert result.returncode == 1 and reason in result.stderr


def test_names_in_csv_stay_text(old_records):
    output = run("arena", "export", "--db", old_records, "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(output)))
    assert [row["match"] for row in rows] == ["1", "2", "3"]
    assert (rows[0]["player2"], rows[0]["faults2"]) == ('\'=HYPERLINK("x"),', "1")


def test_a_match_left_running_shows_the_rounds_that_it_has(old_records):
    with contextlib.closing(sqlite3.connect(old_records)) as db:
        scores = [match.score for match in records.all_matches(db)]
        db.execute("UPDATE matches SET status = 'running', score1 = 0, score2 = 0 WHERE id = 1")
        assert [match.score for match in records.all_matches(db)] == scores
        db.execute(*records.ABORT_LEFTOVERS)
        assert [match.score for match in records.all_matches(db)] == scores
        assert records.require_match(db, 1).status == "aborted" and sum(scores[0]) == 2


def keep_playing(port, prefix, announced):
    """Note each match whose result was announced, by the bot's name, until the server dies."""
    with contextlib.suppress(arena.GamehallError):
        for number in range(100_000):
            name = f"{prefix}-{number}"
            announced[name] = arena.run_bot(first_legal, host="127.0.0.1", port=port, name=name)


def assert_stored(announced, path):
    stored = {}
    with open_for_reading(str(path), records.SCHEMA) as db:
        for match in records.all_matches(db):
            if match.status == "finished":
                assert len(list(records.rounds_of(db, match.id))) == 2
                for player, name in enumerate(match.players, start=1):
                    stored[name] = {None: "draw", player: "win"}.get(match.winner, "loss")
    assert announced and announced.items() <= stored.items()


@pytest.mark.timeout(60 + 20 * KILLS)
@pytest.mark.linux
def test_every_announced_match_survives_sigkill(tmp_path):
    moments, announced, path = random.Random(1), {}, tmp_path / "arena.db"
    serve = ("arena", "serve", "--port", 0, "--size", 4, "--db", path)
    for life in range(KILLS):
        with ThreadPoolExecutor(8) as pool, start(*serve) as server:
            port, enough = server.port("arena"), len(announced) + 8
            bots = [pool.submit(keep_playing, port, f"{life}-{n}", announced) for n in range(8)]
            wait_until(lambda enough=enough: len(announced) >= enough)
            time.sleep(moments.uniform(0, 0.2))
        for bot in bots:
            bot.result()
        assert_stored(announced, path)
    assert "running" not in run("arena", "history", "--db", path, "--limit", 0).stdout
    with start(*serve) as server:
        server.port("arena")
        assert "running" not in run("arena", "history", "--db", path, "--limit", 0).stdout


@pytest.mark.linux
def test_full_disk_stops_the_server_and_nothing_unstored_is_announced(tmp_path):
    import resource

    announced, path = {}, tmp_path / "arena.db"
    with start("arena", "serve", "--port", 0, "--db", path, "--opponent", "random") as server:
        port = server.port("arena")
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (300_000, 300_000))
        keep_playing(port, "bot", announced)
        assert server.wait() == 1
    assert "Cannot write to" in server.stderr[-1] and "disk has space" in server.stderr[-1]
    assert_stored(announced, path)


def test_a_match_is_running_only_while_its_server_is(old_records):
    def statuses():
        return run("arena", "export", "--db", old_records, "--format", "csv").stdout

    serve = ("serve", "--port", 0, "--db", old_records, "--demo")
    with start("arena", *serve):
        wait_until(lambda: "running" in statuses())
    assert "running" not in statuses() and statuses().count("aborted") > 1


def test_players_totals_follow_the_upgrade_and_every_later_change(old_records):
    def totals(db):
        query = "SELECT * FROM players WHERE matches ORDER BY name"
        recount = """SELECT name, count(*), sum(winner IS side), sum(winner IS NULL) FROM (
            SELECT player1 AS name, 1 AS side, * FROM matches
            UNION ALL SELECT player2, 2, * FROM matches)
            WHERE status = 'finished' GROUP BY name"""
        found = db.execute(query).fetchall()
        assert found == db.execute(recount).fetchall()
        return found

    with open_for_writing(str(old_records), records.SCHEMA) as db:
        before = totals(db)
        assert before
        db.execute("INSERT OR REPLACE INTO matches SELECT * FROM matches")
        assert totals(db) == before
        db.execute("DELETE FROM matches WHERE id = 1")
        assert totals(db) != before


def test_a_match_between_namesakes_counts_once(old_records):
    with open_for_writing(str(old_records), records.SCHEMA) as db:
        db.execute("INSERT INTO matches VALUES (99, 'x', 'x', '{}', 0, 1, 'finished', 2, 0, 1, 0)")
        query = "SELECT matches, wins, draws FROM players WHERE name = 'x'"
        assert db.execute(query).fetchall() == [(1, 0, 1)]
        db.execute("DELETE FROM matches WHERE id = 99")
        assert db.execute(query).fetchall() == [(0, 0, 0)]
