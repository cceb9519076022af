"""`--format adaptive`, and a final that is seeded by it."""

import signal

from tests.support.commands import run, start, wait_until
from tests.support.tournament import (
    QUICK,
    UNSANDBOXED,
    logged,
    plain_class,
    read_csv,
    standings,
    tournament,
    write_files,
)

ADAPTIVE = ("--format", "adaptive", *UNSANDBOXED)


def test_it_keeps_to_its_budget_through_a_kill_a_newcomer_and_a_redo(tmp_path):
    bots, out = plain_class(tmp_path / "bots", 5), tmp_path / "out"
    write_files(bots, {"broken/bot.py": "raise SystemExit(1)"})
    flags = (*ADAPTIVE, "--matches", 18)
    with start("arena", "tournament", bots, "--out", out, *QUICK, *flags) as runner:
        wait_until(lambda: runner.logs("match ended", done=3))
        runner.stop(signal.SIGKILL)
    assert len(logged(tournament(bots, out, *flags), "match ended")) <= 15
    first = read_csv(out / "matches.csv")
    elos = [int(row["elo"]) for row in standings(out).values()]
    assert len(first) == 18 and elos == sorted(elos, reverse=True)
    assert list(standings(out))[-1] == "broken"
    assert logged(tournament(bots, out, *flags), "match ended") == []

    added = logged(tournament(plain_class(bots, 6), out, *flags), "match ended")
    assert len(added) == 6 and read_csv(out / "matches.csv")[:18] == first
    assert all("bot5" in each.values() for each in added)
    own = int(standings(out)["bot0"]["matches"])
    assert len(logged(tournament(bots, out, *flags, "--redo", "bot0"), "match ended")) == own
    assert len(logged(tournament(bots, out, *ADAPTIVE, "--matches", 26), "match ended")) == 2

    final = ("--format", "knockout", "--seed-from", out, "--top", 4, *UNSANDBOXED)
    tournament(bots, tmp_path / "final", *final)
    best, opening = list(standings(out))[:4], read_csv(tmp_path / "final" / "matches.csv")[0]
    assert set(standings(tmp_path / "final")) == set(best)
    assert (opening["player1"], opening["player2"]) == (best[0], best[3])


def test_without_a_budget_it_ends_by_itself_or_by_the_clock(tmp_path):
    bots = plain_class(tmp_path / "bots", 4)
    for name, limit in {"own": (), "timed": ("--time", 0.5)}.items():
        played = logged(tournament(bots, tmp_path / name, *ADAPTIVE, *limit), "match ended")
        assert len(played) == 6 if name == "own" else played
        assert logged(tournament(bots, tmp_path / name, *ADAPTIVE, *limit), "match ended") == []


def test_flags_that_do_not_fit_are_named(tmp_path):
    bots = plain_class(tmp_path / "bots", 4)
    write_files(tmp_path, {"old.csv": "rank,name\n1.0,bot1\n2,nobody\n"})
    for flags, message in [
        (("--matches", 9), "goes with --format adaptive"),
        (("--format", "adaptive", "--matches", 1), "would not play at all"),
        (("--format", "adaptive", "--matches", 9, "--time", 9), "not both"),
        (("--format", "knockout", "--top", 2), "goes with --seed-from"),
        (("--format", "knockout", "--seed-from", tmp_path / "old.csv"), "ranks nobody, who is not"),
    ]:
        result = run("arena", "tournament", bots, "--dry-run", *flags)
        assert result.returncode == 2 and message in result.stderr
