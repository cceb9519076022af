import contextlib
import os
import shutil
import signal
import sqlite3
import time
from contextlib import closing

import psutil
import pytest

from tests.support.commands import run, start, wait_until
from tests.support.tournament import (
    QUICK,
    UNSANDBOXED,
    logged,
    page,
    plain_class,
    read_csv,
    sandbox_flags,
    standings,
    tournament,
    write_class,
    write_files,
)


def stalling_class(folder, count, stall_from):
    """Bots that note each start and end, and hang in mid-round while the file `stall` exists."""
    hooks = f"""
        import pathlib, time
        home = pathlib.Path('{folder}')
        def on_message(m):
            if m['cmd'] == 'over':
                with (home / 'overs').open('a') as overs: overs.write('.')
        def after_answer(m):
            while m['cmd'] == 'move' and (home / 'stall').exists():
                if len((home / 'overs').read_text()) < {2 * stall_from}: break
                (home / 'stalled').touch()
                time.sleep(0.05)
    """
    for name in ("stall", "overs"):
        (folder / name).touch()
    return write_class(
        folder / "bots", **{f"b{n}": f"{hooks}\n        PICK = {n}" for n in range(count)}
    )


def stop_in_mid_match(tmp_path, flags, how):
    arguments = ("tournament", tmp_path / "bots", "--out", tmp_path / "out", *QUICK, *flags)
    with start("arena", *arguments) as runner:
        wait_until((tmp_path / "stalled").exists, "a bot in mid-round")
        runner.stop(how)
    for name in ("stall", "stalled"):
        (tmp_path / name).unlink()
    return runner


def start_times(out):
    with closing(sqlite3.connect(out / "arena.db")) as records:
        return dict(records.execute("SELECT id, started FROM matches"))


@pytest.mark.parametrize(
    ("how", "flags"),
    [
        (signal.SIGINT, ()),
        (signal.SIGKILL, ("--format", "swiss", "--stages", 3)),
        (signal.SIGKILL, ("--format", "knockout")),
        (signal.SIGKILL, ("--format", "gauntlet")),
    ],
)
def test_a_stopped_tournament_resumes_and_plays_each_match_once(tmp_path, how, flags):
    bots, out = stalling_class(tmp_path, 5, stall_from=2), tmp_path / "out"
    flags = (*flags, *UNSANDBOXED, "--jobs", 1)
    runner = stop_in_mid_match(tmp_path, flags, how)
    if how == signal.SIGINT:
        assert "Stopped after 2 of 10 matches" in runner.stderr[-1]
        assert "Provisional" in (out / "report" / "index.html").read_text()
    finished = start_times(out)
    assert len(finished) == 2
    tournament(bots, out, *flags)
    matches = read_csv(out / "matches.csv")
    assert finished.items() <= start_times(out).items()
    assert len((tmp_path / "overs").read_text()) == 2 * len(matches) == 2 * len(start_times(out))
    assert all(row["faults"] == "0" for row in standings(out).values())
    if "swiss" in flags:  # Here every later pairing depends on what was stored.
        tournament(bots, tmp_path / "unbroken", *flags, "--jobs", 2)
        for sheet in ("matches.csv", "standings.csv"):
            assert (out / sheet).read_text() == (tmp_path / "unbroken" / sheet).read_text()
    assert page(out, "b0").count(">Match ") == int(standings(out)["b0"]["matches"])


def test_changes_are_named_and_nothing_is_played(tmp_path):
    bots, out = plain_class(tmp_path / "bots", 3), tmp_path / "out"
    arguments = ("tournament", bots, "--out", out, "--size", 4, *UNSANDBOXED)
    assert run("arena", *arguments).returncode == 0
    before = start_times(out)
    assert run("arena", *arguments).returncode == 0  # The seed that was drawn is remembered.
    write_class(bots, bot1="PICK = 7", late="")
    shutil.rmtree(bots / "bot2")
    result = run("arena", *arguments, "--move-time", 0.5)
    assert result.returncode == 1 and start_times(out) == before
    assert result.stderr.splitlines()[1:5] == [
        "  bot1 has changed",
        "  late is new",
        "  bot2 is gone",
        "  --move-time was 1 and is now 0.5",
    ]


def test_redo_replays_one_bots_matches_once_even_if_it_is_interrupted(tmp_path):
    bots, out = stalling_class(tmp_path, 4, stall_from=4), tmp_path / "out"
    flags = (*UNSANDBOXED, "--jobs", 1)
    sound = (bots / "b1" / "bot.py").read_text()
    (bots / "b1" / "bot.py").write_text("exit('first try')")
    (tmp_path / "stall").unlink()
    tournament(bots, out, *flags)
    before, matches = start_times(out), read_csv(out / "matches.csv")
    own = {int(row["match"]) for row in matches if "b1" in (row["player1"], row["player2"])}
    (bots / "b1" / "bot.py").write_text(sound)
    assert "add --redo b1" in tournament(bots, out, *flags, status=1).stderr

    (tmp_path / "overs").write_text("......")
    (tmp_path / "stall").touch()
    stop_in_mid_match(tmp_path, (*flags, "--redo", "b1"), signal.SIGKILL)
    assert len(logged(tournament(bots, out, *flags, "--redo", "b1"), "match ended")) == 2
    assert {key for key, time in start_times(out).items() if time != before[key]} == own
    assert standings(out)["b1"]["faults"] == "0" and "first try" not in page(out, "b1")
    assert "discarded 3 matches of b1 (resubmitted)" in (out / "report" / "index.html").read_text()


def test_a_bot_stays_tied_to_its_submission_whatever_it_calls_itself(tmp_path):
    bots, out = plain_class(tmp_path / "bots", 1), tmp_path / "out"
    (bots / "late").mkdir()
    (bots / "bot0" / "bot.toml").write_text('name = "Terminator"')
    tournament(bots, out, *UNSANDBOXED)
    shutil.copy(bots / "bot0" / "bot.py", bots / "late")
    (bots / "late" / "bot.toml").write_text('name = "At last"')
    tournament(bots, out, *UNSANDBOXED, "--redo", "late")
    rows = {name: (row["submission"], row["faults"]) for name, row in standings(out).items()}
    assert rows == {"Terminator": ("bot0", "0"), "late": ("late", "0")}


@pytest.mark.parametrize("sandbox", ["none", "bwrap"])
def test_a_shutdown_that_signals_the_bots_first_costs_nobody_anything(tmp_path, sandbox):
    stalls = "import time\ndef turn(): open('stalled', 'w'); time.sleep(999)"
    bots, scratch = write_class(tmp_path / "bots", a=stalls, b=stalls), tmp_path / "scratch"
    scratch.mkdir()
    arguments = ("tournament", bots, "--out", tmp_path / "out", *QUICK, *sandbox_flags(sandbox))
    with start("arena", *arguments, env={"TMPDIR": str(scratch)}) as runner:
        wait_until(lambda: any("stalled" in files for _, _, files in os.walk(scratch)))
        for child in psutil.Process(runner.process.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                child.terminate()
        time.sleep(0.5)
        assert runner.stop() == 1
    assert start_times(tmp_path / "out") == {} and list(scratch.iterdir()) == []


def test_removing_the_results_stops_the_tournament_with_the_truth(tmp_path):
    bots, out = stalling_class(tmp_path, 4, stall_from=2), tmp_path / "out"
    arguments = ("tournament", bots, "--out", out, *QUICK, *UNSANDBOXED, "--jobs", 1)
    with start("arena", *arguments, env={"TMPDIR": str(tmp_path)}) as runner:
        wait_until((tmp_path / "stalled").exists, "a bot in mid-round")
        shutil.rmtree(out)
        assert runner.wait() == 1
    out.mkdir()
    for name in ("arena", "tournament"):
        (rescued,) = tmp_path.glob(f"{name}-rescued-*.db")
        assert str(rescued) in "".join(runner.stderr)
        rescued.rename(out / f"{name}.db")
    (tmp_path / "stall").unlink()
    assert logged(tournament(bots, out, *UNSANDBOXED), "resuming")[0]["done"] == 2


@pytest.mark.parametrize(("flags", "own"), [((), 3), (("--format", "gauntlet"), 1)])
def test_a_late_entrant_joins_and_only_its_matches_are_played(tmp_path, flags, own):
    bots, out = plain_class(tmp_path / "bots", 3), tmp_path / "out"
    tournament(bots, out, *UNSANDBOXED, *flags)
    before = start_times(out)
    write_class(bots, anna="")
    assert len(logged(tournament(bots, out, *UNSANDBOXED, *flags), "match ended")) == own
    assert before.items() < start_times(out).items()
    assert standings(out)["anna"]["matches"] == str(own)
    assert not logged(tournament(bots, out, *UNSANDBOXED, *flags), "match ended")


def test_a_bot_whose_build_no_longer_fails_is_named_for_a_redo(tmp_path):
    bots, out = plain_class(tmp_path / "bots", 2), tmp_path / "out"
    write_files(bots, {"bot0/bot.toml": 'run = "python3 bot.py"\nbuild = "sleep 0.5"'})
    tournament(bots, out, *UNSANDBOXED, "--build-time", 0.05)
    (warning,) = logged(tournament(plain_class(bots, 3), out, *UNSANDBOXED), "bot builds now")
    assert warning["bot"] == "bot0" and "--redo" in warning["hint"]
