"""A game that is not Isola, and has draws, gets all that `contest` offers."""

import json
from pathlib import Path

from tests.support.commands import run, wait_until
from tests.support.course import CLASS, Visitor, enrol, serving
from tests.support.noughts import bot
from tests.support.tournament import UNSANDBOXED, page, read_csv, standings, write_files

ROOT = Path(__file__).parents[3]
PERFECT, HASTY, ILLEGAL = bot("best(board)"), bot("free(board)[0]"), bot("9")


def noughts(*arguments):
    result = run("tests.support.noughts", *arguments, *UNSANDBOXED, cwd=ROOT, timeout=170)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_a_match_of_drawn_rounds_is_a_draw_and_not_a_loss_for_both(tmp_path):
    files = {"a/bot.py": PERFECT, "b/bot.py": PERFECT + "#", "c/bot.py": "", "d/bot.py": "#"}
    bots, out = write_files(tmp_path / "bots", files), tmp_path / "out"
    first = noughts("tournament", bots, out)
    results = {
        "".join(sorted(row["player1"] + row["player2"])): row["result"]
        for row in read_csv(out / "matches.csv")
    }
    assert (results["ab"], results["cd"], results["ac"]) == ("draw", "both lose", "forfeit")
    table = standings(out)
    assert [table[name]["points"] for name in "abcd"] == ["2.5", "2.5", "0", "0"]
    assert (table["a"]["rounds_drawn"], table["c"]["faults_not_started"]) == ("2", "6")
    assert table["a"]["elo"] == table["b"]["elo"]
    assert "Noughts and crosses" in page(out, "a") and '"cells"' in page(out, "a")
    assert noughts("tournament", bots, out) == first  # The draws are read back from the records.


def test_a_duel_counts_a_drawn_round_as_half(tmp_path):
    write_files(tmp_path, {"perfect/bot.py": PERFECT})
    found = noughts("duel", tmp_path / "perfect", "random")
    won, lost = found["score"]
    assert (found["decision"], lost) == ("H1", 0)
    assert found["draws"] == found["rounds"] - won > 0


def test_a_class_is_graded(tmp_path):
    sources = {"perfect": PERFECT, "hasty": HASTY, "illegal": ILLEGAL, "absent": "NOUGHTS_PORT"}
    bots = write_files(tmp_path / "bots", {f"{name}/bot.py": s for name, s in sources.items()})
    graded = noughts("grade", bots, "--out", tmp_path / "out")
    rows = {row["name"]: row for row in graded["grades"]}
    assert (rows["perfect"]["total"], rows["absent"]["total"]) == (100, 0)
    assert (rows["illegal"]["protocol"], rows["illegal"]["random"]) == (25, 0)
    assert rows["illegal"]["class"] < rows["hasty"]["class"] < 20


def test_a_course_has_a_ladder_for_it(tmp_path, monkeypatch):
    installed = {
        "noughts-1.dist-info/METADATA": "Name: noughts\nVersion: 1",
        "noughts-1.dist-info/entry_points.txt": (
            "[gamehall.assignments]\nnoughts = tests.support.noughts:PLUGIN"
        ),
    }
    monkeypatch.setenv("PYTHONPATH", f"{write_files(tmp_path / 'site', installed)}:{ROOT}")
    settings = "[assignments.noughts]\ndeadline = 2999-01-01T00:00:00\npoints = {random = 1}"
    folder = write_files(tmp_path / "course", {"course.toml": settings})
    assert run("gamehall", "init", folder).returncode == 0
    tokens = enrol(folder, CLASS)
    with serving(folder) as server:
        anna = Visitor(server, tokens["anna"])
        assert anna.hand_in(PERFECT, to="noughts")["status"] == "passed"

        def placed():
            ladder = anna.get("/api/assignments/noughts/ladder").json["standings"]
            return [place for place in ladder if place["matches"] >= 3]

        (place,) = wait_until(placed, "three matches")
        assert place["elo"] > 0
        assert anna.post("/assignments/noughts/challenges", opponent="random").status == 303
        wait_until(lambda: anna.get("/matches/1").status == 200, "the challenge")
        assert '"cells"' in anna.get("/matches/1").text
        assert anna.get("/static/noughts/replay.js").status == 200
