import contextlib
import json
import signal
import uuid

import psutil
import pytest

from tests.support.commands import require, run, start, wait_until
from tests.support.ports import standard_port_lock
from tests.support.tournament import (
    QUICK,
    SOURCES,
    UNSANDBOXED,
    is_alive,
    logged,
    page,
    plain_class,
    processes_naming,
    python_source,
    read_csv,
    sandbox_flags,
    standings,
    tournament,
    write_class,
    write_files,
    write_zip,
)

BUILT_IN_PORT = "def address(): return 'localhost', 10000"


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("sandbox", ["bwrap", "none"])
def test_a_class_in_five_languages_plays_unchanged_on_port_10000(tmp_path, sandbox):
    for program in ("bwrap", "gcc", "g++", "javac", "node"):
        require(program)
    source = {path.suffix: path.read_text() for path in SOURCES.glob("*ot.*")}
    bots = write_class(tmp_path / "bots", python=BUILT_IN_PORT)
    write_files(bots, {"c/main.c": source[".c"], "cpp/hw/bot.cpp": source[".c"]})
    write_files(
        bots, {"java/src/course/isola/Bot.java": source[".java"], "broken/a.c": "int main() { x; }"}
    )
    write_zip(bots / "node.zip", {"project/bot.js": source[".js"]})
    before = snapshot(bots)
    with standard_port_lock() if sandbox == "none" else contextlib.nullcontext():
        tournament(bots, tmp_path / "out", "--sandbox", sandbox, "--newline", "--jobs", 2)
    table = standings(tmp_path / "out")
    assert {name: row["faults"] for name, row in table.items() if row["faults"] != "0"} == {
        "broken": "5"
    }
    assert [table["broken"][key] for key in ("rank", "points", "faults_not_built")] == [
        "6",
        "0",
        "5",
    ]
    assert sum(float(row["points"]) for row in table.values()) == 15
    assert "undeclared" in page(tmp_path / "out", "broken")
    assert snapshot(bots) == before


@pytest.mark.parametrize("sandbox", ["bwrap", "none"])
def test_each_of_similar_folders_runs_its_own_program(tmp_path, sandbox):
    names = {"Bot 1": "bot-1", "Bot_1": "bot-1-2", "Példa Bot": "pelda-bot"}
    write_class(tmp_path / "bots", **{name: f"print('I am {name}!')" for name in names})
    write_files(tmp_path, {"bot.py": "print('I am the decoy!')"})
    tournament("bots", "out", *sandbox_flags(sandbox), cwd=tmp_path)
    for name, stem in names.items():
        assert page(tmp_path / "out", stem).count("I am ") == 1
        assert f"I am {name}!" in page(tmp_path / "out", stem)
    assert [row["faults"] for row in standings(tmp_path / "out").values()] == ["0"] * 3


def test_a_roster_with_a_built_in_anchor_gives_sheets_that_are_safe_to_open(tmp_path):
    lines = "def on_message(m): assert data.endswith(b'\\n')"
    write_files(tmp_path, {"a/bot.py": python_source(), "b/x.py": python_source(lines)})
    write_files(tmp_path, {"b/bot.toml": "newline = true"})
    rows = ["Name;Command;Folder", "=1+1;python3 a/bot.py;", "Éva;python3 x.py;b", "None;./gone;"]
    roster = "\r\n".join(["Our class", "", *rows])
    write_files(tmp_path, {"class.csv": roster.encode("utf-16")})
    out, flags = tmp_path / "out", ("--with", "greedy", "--anchor", "greedy=1000", "--json")
    result = tournament(tmp_path / "class.csv", out, *UNSANDBOXED, *flags)
    table, matches = standings(out), read_csv(out / "matches.csv")
    assert {name: row["faults"] for name, row in table.items()} == {
        "'=1+1": "0", "Éva": "0", "greedy": "0", "None": "3",
    }  # fmt: skip
    assert [table["greedy"][key] for key in ("elo_low", "elo", "elo_high")] == ["1000"] * 3
    assert all(int(r["elo_low"]) <= int(r["elo"]) <= int(r["elo_high"]) for r in table.values())
    assert [row["result"] for row in matches].count("forfeit") == 3
    assert {row[key] for row in matches for key in ("player1", "player2")} == set(table)
    assert [row["name"] for row in json.loads(result.stdout)["standings"]][-1] == "None"
    assert logged(result, "match ended")[-1]["done"] == 6
    assert len(json.loads(run("arena", "history", "--json", cwd=out).stdout)) == 6


def test_dry_run_tells_bots_matches_and_time_and_touches_nothing(tmp_path):
    bots = write_files(plain_class(tmp_path / "bots", 4), {"twins/a.py": "", "twins/b.py": ""})
    result = tournament(bots, tmp_path / "out", "--dry-run", "--with", "random", "--jobs", 1)
    assert "6 bots, round-robin: 15 matches" in result.stdout
    assert "twins would forfeit: It is ambiguous" in result.stdout
    assert "3.9 min if they use their free time" in result.stdout
    assert not (tmp_path / "out").exists()


def test_dry_run_names_programs_that_are_not_there(tmp_path):
    recipes = {"a": 'run = "pyhton3 a.py"', "b": 'run = "node b.js"', "c": 'run = "py c.py"'}
    bots = write_files(tmp_path / "bots", {f"{n}/bot.toml": text for n, text in recipes.items()})
    said = tournament(bots, tmp_path / "out", "--dry-run", env={"PATH": str(tmp_path)}).stdout
    assert said.count("would forfeit") == 1 and "Did you mean 'python3'?" in said
    assert "first install: node." in said


def test_auto_without_bubblewrap_warns_once_and_plays(tmp_path):
    bots = plain_class(tmp_path / "bots", 3)
    result = tournament(bots, tmp_path / "out", "--port", 0, env={"PATH": str(tmp_path)})
    assert len(logged(result, "no sandbox")) == 1
    assert len(read_csv(tmp_path / "out" / "matches.csv")) == 3


@pytest.mark.parametrize(
    ("sandbox", "how"),
    [
        ("none", signal.SIGINT),
        ("bwrap", signal.SIGTERM),
        ("none", signal.SIGKILL),
        ("bwrap", signal.SIGKILL),
    ],
)
def test_no_process_or_copy_outlives_the_runner(tmp_path, sandbox, how):
    word = uuid.uuid4().hex
    forker = f"""
        import subprocess, sys, time
        def turn():
            child = [sys.executable, '-c', 'import time; time.sleep(999)', '{word}']
            subprocess.Popen(child, start_new_session=True)
            time.sleep(999)
    """
    bots, scratch = write_class(tmp_path / "bots", a=forker, b=forker), tmp_path / "tmp"
    scratch.mkdir()
    flags = ("--out", tmp_path / "out", *QUICK, *sandbox_flags(sandbox))
    with start("arena", "tournament", bots, *flags, env={"TMPDIR": str(scratch)}) as runner:
        runner.wait_for_log("starting")
        child = wait_until(lambda: processes_naming(word), "the bot's child")[0]
        family = psutil.Process(runner.process.pid).children(recursive=True)
        assert child in family
        assert runner.stop(how) == (-how if how == signal.SIGKILL else 1)
    wait_until(lambda: not any(map(is_alive, family)), "the end of all processes")
    assert [path for path in scratch.iterdir() if path.is_dir()] == []
