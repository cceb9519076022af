"""A real scheduler and real workers, started as the manual says."""

import subprocess
import threading
from importlib.metadata import version

import msgspec
import pytest

from arena.tournament import worker as old_entry
from gamehall.contest.cluster.client import open_client
from gamehall.contest.cluster.strikes import EXPIRY, MAX_STRIKES, Strikes
from gamehall.contest.settings import ClusterSettings
from gamehall.errors import GamehallError
from gamehall.submissions.entrants import Entrant
from tests.support.cluster import scheduler, worker
from tests.support.commands import require, start, wait_until
from tests.support.ports import dead_port
from tests.support.tournament import (
    QUICK,
    SOURCES,
    UNSANDBOXED,
    page,
    plain_class,
    python_source,
    read_csv,
    standings,
    tournament,
    write_files,
)


def test_a_killed_workers_match_is_played_again_and_counted_once(tmp_path):
    hooks = f"""
        import pathlib, time
        def turn():
            if os.environ.get('WORKER') == 'doomed':
                pathlib.Path('{tmp_path}/stalled').touch()
                time.sleep(999)
            return plain_turn()
    """
    toml = f'run = "python3 bot.py"\nbuild = "echo $WORKER >> {tmp_path}/builds"'
    for number in range(4):
        source = python_source(f"\n        plain_turn, PICK = turn, {number}{hooks}")
        write_files(tmp_path / "bots" / f"b{number}", {"bot.py": source, "bot.toml": toml})
    write_files(tmp_path / "bots", {"broken/bot.toml": 'run = "x"\nbuild = "echo oh no; false"'})
    out = tmp_path / "out"
    arguments = ("tournament", tmp_path / "bots", "--out", out, *QUICK, *UNSANDBOXED)
    with (
        scheduler(tmp_path) as address,
        worker(address, tmp_path / "doomed") as doomed,
        start("arena", *arguments, "--cluster", address) as runner,
    ):
        wait_until((tmp_path / "stalled").exists, "a match on the first worker")
        with worker(address, tmp_path / "sound"):
            runner.wait_for_log("workers", count=2)
            doomed.process.kill()
            assert runner.wait() == 0
            wait_until(lambda: not [*(tmp_path / "sound").glob("gamehall-*/")], "the clean-up")
    assert "was lost" in runner.logs("match not scored")[0]["reason"]
    assert sorted(entry["match"] for entry in runner.logs("match ended")) == list(range(1, 11))
    assert (tmp_path / "builds").read_text().split().count("sound") == 4
    assert "oh no" in page(out, "broken")
    assert len(read_csv(out / "matches.csv")) == 10
    assert [row["faults"] for row in standings(out).values()] == ["0", "0", "0", "0", "4"]


def test_a_cluster_with_tls_plays_in_sandboxes_and_refuses_a_runner_without_a_key(tmp_path):
    require("bwrap")
    pem, key = tmp_path / "cluster.pem", tmp_path / "cluster.key"
    request = ("req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=gamehall")
    subprocess.run(
        [require("openssl"), *request, "-out", pem, "-keyout", key], check=True, capture_output=True
    )
    tls = ("--tls-ca-file", pem, "--tls-cert", pem, "--tls-key", key)
    bots, out = plain_class(tmp_path / "bots", 2), tmp_path / "out"
    with scheduler(tmp_path, *tls) as address, worker(address, tmp_path / "worker", *tls):
        assert address.startswith("tls://")
        refusal = tournament(bots, out, "--cluster", address, status=1).stderr
        assert "Cannot reach a Dask scheduler" in refusal and "--tls-cert" in refusal
        flags = ("--cluster", tmp_path / "scheduler.json", "--sandbox", "bwrap", "--with", "greedy")
        tournament(bots, out, *flags, *tls)
    assert [(row["matches"], row["faults"]) for row in standings(out).values()] == [("2", "0")] * 3


async def test_a_failed_connection_leaves_no_thread_of_dask_behind():
    import dask

    def loops():
        return {
            thread for thread in threading.enumerate() if thread.name in ("IO loop", "Dask client")
        }

    before = loops()
    with (
        dead_port() as port,
        dask.config.set({"distributed.comm.timeouts.connect": "0.1s"}),
        pytest.raises(GamehallError, match="Cannot reach"),
    ):
        settings = ClusterSettings(cluster=f"127.0.0.1:{port}")
        async with open_client(settings):
            pass
    assert loops() <= before


def test_a_worker_without_one_compiler_plays_all_other_matches(tmp_path):
    bots, out = plain_class(tmp_path / "bots", 4), tmp_path / "out"
    write_files(bots, {"a-java/Bot.java": (SOURCES / "Bot.java").read_text()})
    (path := tmp_path / "bin").mkdir()  # The worker finds no program but Python.
    with scheduler(tmp_path) as address, worker(address, tmp_path / "worker", PATH=str(path)):
        result = tournament(bots, out, *UNSANDBOXED, "--cluster", address, status=1)
    assert "4 matches could not be played" in result.stderr and "needs javac" in result.stderr
    assert len(read_csv(out / "matches.csv")) == 6
    assert {row["faults"] for row in standings(out).values()} == {"0"}


def test_strikes_expire_and_a_success_clears_them():
    strikes, java = Strikes(), Entrant(name="java", digest="1")
    for _ in range(MAX_STRIKES):
        assert not strikes.is_resting("a", 0)
        strikes.failed("a", "no luck", 0)
        strikes.failed("b", "no luck", 0)
    strikes.succeeded("b")
    assert [strikes.is_resting(*each) for each in [("a", 1), ("b", 1), ("a", EXPIRY)]] == [1, 0, 0]
    strikes.cannot_build("b", java, "no javac", 0)
    assert "no javac" in strikes.why_unable("b", java.renamed("other"), 1)
    assert strikes.why_unable("b", java, EXPIRY) is None
    assert strikes.why_unable("b", Entrant(name="java", digest="2"), 1) is None


def test_a_runner_of_the_first_releases_is_told_to_use_one_version():
    answer = msgspec.msgpack.decode(old_entry.play("run", "1.0.0", b""))
    assert answer == {"failure": f"It has Gamehall {version('gamehall')}, not 1.0.0."}
