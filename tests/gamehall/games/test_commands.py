"""The real commands on a game of one's own, in which many rounds are drawn."""

import json
import time
import zipfile

import pytest

from tests.support.cluster import scheduler, worker
from tests.support.commands import run, wait_until
from tests.support.course import CLASS, Visitor, enrol, serving
from tests.support.own_games import BIDS, ILLEGAL, LOWEST, PATIENT, PERFECT
from tests.support.tournament import page, read_csv, standings, write_files


@pytest.fixture
def gamehall(tmp_path):
    write_files(tmp_path, {"bids.py": BIDS})

    def command(*arguments, status=0, **options):
        result = run("gamehall", *arguments, cwd=tmp_path, timeout=170, **options)
        assert result.returncode == status, result.stderr
        return result

    return command


def test_the_first_steps_of_the_guide(gamehall, tmp_path):
    gamehall("game", "new", "pig.py")
    assert "exists already" in gamehall("game", "new", "pig.py", status=1).stderr
    assert "it has dice" in gamehall("game", "check", "pig.py", "--no-levels", "--rounds", 5).stdout
    gamehall("new", "mybot", "--game", "pig.py")
    assert '"legal": ["roll"]' in (tmp_path / "mybot" / "RULES.md").read_text("utf-8")
    checked = gamehall("check", "mybot", "--game", "pig.py", "--bank", 60, "--sandbox", "none")
    assert "10 passed, 0 failed" in checked.stdout
    assert "Name the game" in gamehall("check", "mybot", status=2).stderr


def test_a_person_plays_in_the_terminal(gamehall, tmp_path):
    write_files(tmp_path, {"perfect/bot.py": PERFECT})
    arguments = ("--game", "bids.py", "--opponent", "perfect", "--sandbox", "none")
    said = gamehall("play", *arguments, input="7\nhelp\nrules\n3\n3\n3\n1\n").stdout
    assert "'7' is no legal move" in said and "The higher sum wins" in said
    assert "'help' is no" not in said
    assert "You won 0, drew 1 and lost 1." in said


def test_drawn_rounds_in_a_tournament_on_a_worker_without_the_games_file(gamehall, tmp_path):
    files = {"a/bot.py": PERFECT, "b/bot.py": PERFECT + "#", "c/bot.py": "", "d/bot.py": "#"}
    write_files(tmp_path / "bots", files)
    arguments = ("tournament", "bots", "--game", "bids.py", "--out", "out", "--json", *PATIENT)
    with scheduler(tmp_path) as address, worker(address, tmp_path / "worker"):
        first = gamehall(*arguments, "--cluster", address).stdout
    out = tmp_path / "out"
    results = {
        "".join(sorted(row["player1"] + row["player2"])): row["result"]
        for row in read_csv(out / "matches.csv")
    }
    assert (results["ab"], results["cd"], results["ac"]) == ("draw", "both lose", "forfeit")
    table = standings(out)
    assert [table[name]["points"] for name in "abcd"] == ["2.5", "2.5", "0", "0"]
    assert (table["a"]["rounds_drawn"], table["c"]["faults_not_started"]) == ("2", "3")
    assert table["a"]["elo"] == table["b"]["elo"] and "Bids" in page(out, "a")
    assert "and 2 drawn" in page(out, "a")
    assert gamehall(*arguments).stdout == first  # The draws are read back from the records.
    write_files(tmp_path, {"bids.py": BIDS.replace("lead > 0", "lead < 0")})
    assert "game" in gamehall(*arguments, status=1).stderr


def test_a_duel_counts_a_drawn_round_as_half(gamehall, tmp_path):
    write_files(tmp_path, {"perfect/bot.py": PERFECT})
    arguments = ("perfect", "random", "--game", "bids.py", "--rounds", 20, "--json", *PATIENT)
    found = json.loads(gamehall("duel", *arguments, "--elo0", 400, "--elo1", 401).stdout)
    won, lost = found["score"]
    assert lost == 0 and found["draws"] == found["rounds"] - won > 0
    share = (won + found["draws"] / 2) / found["rounds"]
    assert 1 / (1 + 10 ** (-found["elo"] / 400)) == pytest.approx(share, abs=0.05)


def test_a_class_is_graded_and_drawing_with_a_level_does_not_beat_it(gamehall, tmp_path):
    sources = {"perfect": PERFECT, "lowest": LOWEST, "illegal": ILLEGAL}
    write_files(tmp_path / "bots", {f"{name}/bot.py": each for name, each in sources.items()})
    # Whoever bids 3 draws this game, and wins against any other bid. So does the level `search`.
    one_choice = 'return ["3"] if len(state["bids"]) % 2 else ["1", "3"]'
    write_files(tmp_path, {"bids.py": BIDS.replace('return ["1", "2", "3"]', one_choice)})
    arguments = ("bots", "--game", "bids.py", "--out", "out", "--class-rounds", 4, "--json")
    graded = json.loads(gamehall("grade", *arguments, *PATIENT).stdout)
    rows = {row["name"]: row for row in graded["grades"]}
    parts = ("protocol", "random", "search", "class")
    assert [rows["perfect"][part] for part in parts] == [40, 15, 0, 20]
    assert rows["illegal"]["random"] == rows["lowest"]["random"] == 0


def test_an_autograder_holds_the_game(gamehall, tmp_path):
    gamehall("grade", "--game", "bids.py", "--gradescope", "auto.zip")
    with zipfile.ZipFile(tmp_path / "auto.zip") as archive:
        assert archive.read("game.py").decode() == BIDS
        assert b'--game "$top/source/game.py"' in archive.read("run_autograder")


def test_a_course_has_a_ladder_for_it_and_follows_its_file(gamehall, tmp_path):
    settings = """[assignments.bids]
        game = "rules/bids.py"
        deadline = 2999-01-01T00:00:00
        points = {protocol = 1, search = 1}
        settings = {bank = 60, start_time = 60, nodes = 1}"""
    folder = write_files(tmp_path / "course", {"course.toml": settings, "rules/bids.py": BIDS})
    gamehall("init", folder)
    tokens = enrol(folder, CLASS)
    with serving(folder) as server:
        anna, teacher = (Visitor(server, tokens[name]) for name in ("anna", "teacher"))
        assert b"bot.py" in anna.get("/assignments/bids/kits/python").body
        assert anna.hand_in(PERFECT, to="bids")["status"] == "passed"

        ladder = wait_until(lambda: _ladder_with_a_bot(anna), "a rating")
        assert list(ladder["levels"]) == ["random", "search"]
        assert ladder["standings"][0]["elo"] > ladder["levels"]["search"]
        assert "search is not clearly stronger than random" in teacher.get("/staff/bids").text
        assert "It beats every level" in teacher.get("/staff/bids/teams/1").text
        assert anna.post("/assignments/bids/challenges", opponent="search").status == 303
        wait_until(lambda: anna.get("/matches/1").status == 200, "the challenge")
        assert '"frames"' in anna.get("/matches/1").text
        assert anna.get("/static/gamehall/replay.js").status == 200

        write_files(folder, {"rules/bids.py": BIDS + "("})
        assert "bids.py, line 24" in server.wait_for_log("settings refused")["hint"]
        write_files(folder, {"rules/bids.py": BIDS.replace("higher sum", "greater sum")})
        server.wait_for_log("settings changed")
        assert "The rules have changed" in anna.get("/").text
    gamehall("init", "next", "--from", folder)
    assert "greater sum" in (tmp_path / "next/rules/bids.py").read_text("utf-8")


def _ladder_with_a_bot(visitor):
    time.sleep(0.2)  # Each look costs the site some work.
    ladder = visitor.get("/api/assignments/bids/ladder").json
    return ladder if ladder["standings"] else None
