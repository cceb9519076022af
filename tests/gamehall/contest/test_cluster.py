"""A real scheduler and real workers, started as the manual says."""

import subprocess
import threading

import pytest

from gamehall.contest.cluster.client import open_client
from gamehall.contest.settings import ClusterSettings
from gamehall.errors import GamehallError
from tests.support.cluster import scheduler, worker
from tests.support.commands import require, start, wait_until
from tests.support.ports import dead_port
from tests.support.tournament import (
    QUICK,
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
