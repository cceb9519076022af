"""history, standings, export and audit, on a file that the first release wrote."""

import contextlib
import csv
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from click.testing import CliRunner

from gamehall.errors import GamehallError
from gamehall.storage.files import open_for_reading, open_for_writing
from poker.cli import audit, export, history, standings
from poker.records import queries
from poker.records.schema import INDEX_STEP, SCHEMA
from tests.support.commands import run
from tests.support.poker import open_rig

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture
def db(tmp_path):
    return Path(shutil.copy(FIXTURES / "poker-format-1.db", tmp_path / "poker.db"))


def report(module, db, *args):
    return CliRunner().invoke(module.command, ["--db", str(db), *args], catch_exceptions=False)


def edit(db, script):
    with contextlib.closing(sqlite3.connect(db)) as connection:
        connection.executescript(script)


def test_the_first_format_exports_as_it_did(db):
    expected = (FIXTURES / "poker-format-1.jsonl").read_text(encoding="utf-8")
    assert run("poker", "export", cwd=db.parent).stdout == expected


async def test_a_server_carries_on_from_the_first_format_and_is_read_while_it_runs(db):
    async with open_rig(db) as rig:
        anna = await rig.peer("LOGIN anna anna-pw", "JOIN_ROOM carried")
        assert await anna.ask("BALANCE") == "OK 88"
        other = await rig.peer("JOIN_ROOM carried")
        for peer in (anna, other):
            assert (await peer.line()).startswith("GAME STARTED carried 7 ")
            await peer.do("BET carried 3")
        await anna.line()
        assert report(audit, db).output.startswith("Audit passed: no difference in 14 games")


def test_history_lists_the_newest_first_and_filters(db):
    def ids(*args):
        return [game["id"] for game in json.loads(report(history, db, "--json", *args).output)]

    assert ids("--limit", "2") == [13, 12]
    assert ids("--limit", "0") == [*range(13, 0, -1)]
    assert ids("--room", "=1+1") == [11, 10, 9]
    assert ids("--player", "béla", "--limit", "9" * 30) == [*range(8, 0, -1)]
    assert ids("--player", "BE\u0301LA") == ids("--player", "béla")
    assert (len(ids("--player", "guest#3")), ids("--player", "guest#")) == (3, [])
    assert "béla won 22 (pair of 6s)" in report(history, db).output
    assert report(history, db, "--room", "' OR 1 --\udcff").output == "No games.\n"


def test_standings_leave_out_games_with_guests(db):
    assert json.loads(report(standings, db, "--json").output) == [
        {"player": "béla", "games": 8, "wins": 4, "net": 15},
        {"player": "anna", "games": 8, "wins": 3, "net": -15},
    ]
    assert report(standings, db).output.splitlines()[1].split() == ["1", "béla", "8", "4", "15"]


def test_csv_has_a_row_for_each_hand_and_names_stay_text(db):
    rows = list(csv.DictReader(report(export, db, "--format", "csv").output.splitlines()))
    assert len(rows) == 26
    assert {row["room"] for row in rows} == {"kártya", "'=1+1", "gone", "carried"}
    assert 'guest#3:"x",y' in {row["player"] for row in rows}
    assert sum(int(row["net"]) for row in rows) == -14


def test_the_entries_of_every_game_and_transfer_add_up_to_zero(db):
    with contextlib.closing(sqlite3.connect(db)) as connection:
        sums = connection.execute("SELECT sum(credits) FROM entries GROUP BY game, transfer")
        assert sums.fetchall() == [(0,)] * (13 + 9)


def seat(field, value):
    return f"UPDATE games SET seats = json_set(seats, '$[0].{field}', {value}) WHERE id = 5"


TAMPERING = {
    seat("stake", 60): "game 5: credits to anna",
    seat("payout", 99): "stored 99",
    seat("stake", 1): "below the minimum",
    seat("cards[0]", "'14R'"): "cannot come from one deck",
    seat("bet_ms", 999): "game 5: it was changed",
    seat("player", "'eve'"): "eve has played, but has no account",
    "UPDATE games SET seats = '[]' WHERE id = 5": "2 to 6 different players",
    "UPDATE games SET seats = 'junk' WHERE id = 5": "game 5: it cannot be read",
    "UPDATE games SET min_bet = 'x' WHERE id = 5": "game 5: it cannot be read",
    "UPDATE games SET carried_in = 0 WHERE id = 2": "carried in: stored 0, recomputed 11",
    "UPDATE games SET entries = '{}' WHERE id = 5": "its entries are {}",
    "DELETE FROM games WHERE id = 5": "games are missing",
    "DELETE FROM games WHERE id = 13": "balance of pot#carried",
    "UPDATE balances SET balance = 89 WHERE account = 'anna'": "stored 89, recomputed 88",
    "INSERT INTO balances VALUES ('eve', 5), ('mal', -5)": "balance of eve",
    "UPDATE transfers SET credits = 1 WHERE id = 4": "'guest left' cannot move 1",
    "UPDATE transfers SET credits = 'x' WHERE id = 4": "transfer 4: it cannot be read",
    "DELETE FROM transfers WHERE id = 3": "transfers are missing",
    "INSERT INTO transfers VALUES (10, 13, 0, 'stack', '#house', 'anna', 5)": "cannot move 5",
    "UPDATE standings SET wins = 8": "games, wins and net of anna",
    "UPDATE rooms SET min_bet = 1": "minimum bet",
    "DELETE FROM rooms WHERE name = 'carried'": "pot#carried: stored None",
    "DELETE FROM accounts": "has no account",
}


@pytest.mark.parametrize("script", TAMPERING)
def test_a_tampered_row_fails_the_audit(script, db):
    edit(db, script)
    result = report(audit, db)
    assert result.exit_code == 1
    assert TAMPERING[script] in result.output


def test_a_damaged_game_is_named_instead_of_exported(db):
    edit(db, "UPDATE games SET ended = 1e99 WHERE id = 5")
    with pytest.raises(GamehallError, match="Game 5 is damaged"):
        report(export, db, "--format", "csv")


def test_the_audit_gives_its_verdict_as_json_and_as_its_exit_status(db):
    passed = run("poker", "audit", "--json", "--db", db)
    assert (passed.returncode, json.loads(passed.stdout)["ok"]) == (0, True)
    edit(db, "UPDATE balances SET balance = 0 WHERE account = 'anna'")
    failed = run("poker", "audit", "--json", "--db", db)
    assert (failed.returncode, json.loads(failed.stdout)["differences"]) == (1, 1)


@pytest.mark.parametrize("command", [["serve", "--port", "0"], ["history"]])
def test_the_other_games_file_is_refused_and_left_untouched(command, tmp_path):
    path = Path(shutil.copy(FIXTURES / "arena-format-1.db", tmp_path))
    before = path.read_bytes()
    result = run("poker", *command, "--db", path)
    assert (result.returncode, path.read_bytes()) == (1, before)
    assert "holds no EASYPOKER records" in result.stderr


def test_finding_games_takes_as_many_steps_in_a_long_history_as_in_a_short_one(db):
    def steps_and_games(**wanted):
        steps = []
        with open_for_reading(str(db), SCHEMA) as connection:
            connection.set_progress_handler(lambda: steps.append(1), 1000)
            games = [game.id for game in queries.recent_games(connection, limit=9999, **wanted)]
        return len(steps), games

    def add_games(up_to):
        with open_for_writing(str(db), SCHEMA) as connection:
            connection.execute(
                """WITH RECURSIVE n(i) AS (
                    SELECT max(id) + 1 FROM games UNION ALL SELECT i + 1 FROM n WHERE i < ?)
                INSERT INTO games
                SELECT i, 'busy', 1, 0, 0, 0, 0, '[]', '{"x": 0}', 0, 'original' FROM n""",
                (up_to,),
            )

    first = json.loads((FIXTURES / "poker-format-1.jsonl").read_text("utf-8").splitlines()[0])
    filters = [
        {"player": "nobody"},
        {"player": first["seats"][0]["player"]},
        {"room": first["room"]},
    ]
    in_format_1 = [steps_and_games(**each)[1] for each in filters]
    add_games(INDEX_STEP + 50)
    short = [steps_and_games(**each) for each in filters]
    add_games(20 * INDEX_STEP + 50)
    for wanted, (steps, games), expected in zip(filters, short, in_format_1, strict=True):
        later_steps, later_games = steps_and_games(**wanted)
        assert later_games == games == expected and later_steps <= steps + 1
    assert in_format_1[1] and in_format_1[2]
    assert steps_and_games(room="busy", before=1100)[1][:90] == list(range(1099, 1009, -1))


def test_a_players_totals_count_each_game_once_across_the_steps_of_the_index(db):
    first = json.loads((FIXTURES / "poker-format-1.jsonl").read_text("utf-8").splitlines()[0])
    name = first["seats"][0]["player"]
    with open_for_writing(str(db), SCHEMA) as connection:
        connection.execute(
            """WITH RECURSIVE n(i) AS (
                SELECT max(id) + 1 FROM games UNION ALL SELECT i + 1 FROM n WHERE i < 2100)
            INSERT INTO games SELECT i, room, 1, 0, 0, 0, 0, seats, entries, 0, rule
            FROM n, games WHERE id = 1"""
        )
        seats = [
            s for game in queries.all_games(connection) for s in game.seats if s.player == name
        ]
        wins, net = sum(s.payout > 0 for s in seats), sum(s.payout - s.stake for s in seats)
        [found] = queries.find_players(connection, {"name": name}, 5)
        assert (found.games, found.wins, found.net) == (len(seats), wins, net)
        assert found in queries.find_players(connection, {"search": name[1:].upper()}, 50)
        for text in ("*", "[", "]", "^", "?", "%"):
            assert queries.find_players(connection, {"search": text}, 50) == []
