"""What a course keeps through kills, a full disk, a backup and troubles of the machine."""

import contextlib
import hashlib
import http.client
import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.support.cluster import scheduler, worker
from tests.support.commands import Running, require, run, wait_until
from tests.support.course import BROKEN, Visitor, begin_course, bot, rows, serving, write_settings
from tests.support.ports import dead_port
from tests.support.tournament import is_alive, write_files, zipped


def test_what_was_acknowledged_survives_a_kill_and_is_in_a_backup(tmp_path):
    folder = tmp_path / "course"
    tokens, receipts = begin_course(folder, limits="uploads_per_hour=1000"), []

    def upload_until_it_is_gone(name):
        for number in range(300):
            try:
                receipts.append(
                    Visitor(server, tokens[name]).upload(f"{name} {number}", "a.txt").json
                )
            except (OSError, http.client.HTTPException):
                return

    def correct_until_it_is_gone():
        staff = Visitor(server, tokens["teacher"])
        with contextlib.suppress(OSError, http.client.HTTPException):
            for number in range(300):
                fields = {"add": 1, "reason": f"Reason {number}.", "seen": 10**9}
                assert staff.post("/staff/arena/teams/1/corrections", **fields).status == 303
                reasons.append(fields["reason"])

    reasons = []
    with serving(folder) as server, ThreadPoolExecutor() as pool:
        assistant = pool.submit(correct_until_it_is_gone)
        working = Visitor(server, tokens["dani"]).upload(bot()).json["id"]
        uploaders = [pool.submit(upload_until_it_is_gone, name) for name in ("anna", "bela")]
        wait_until(lambda: len(receipts) > 20 and reasons)
        before = list(receipts), list(reasons)
        assert run("gamehall", "backup", folder, tmp_path / "copy").returncode == 0
        children = psutil.Process(server.process.pid).children()
        server.process.kill()
        server.wait()
        assert [each.result() for each in (*uploaders, assistant)] == [None] * 3
    wait_until(lambda: not any(map(is_alive, children)), "the worker to end")
    assert "exists" in run("gamehall", "backup", folder, tmp_path / "copy").stderr
    for place, (promised, decided) in [(folder, (receipts, reasons)), (tmp_path / "copy", before)]:
        with serving(place) as server:
            staff = Visitor(server, tokens["teacher"])
            history = staff.get("/staff/arena/people/1").text
            assert all(reason in history for reason in decided)
            for each in promised:
                content = staff.get(f"/submissions/{each['id']}/file").body
                assert hashlib.sha256(content).hexdigest() == each["digest"]
            assert staff.verdict(working)["status"] == "passed"


def test_a_full_disk_refuses_new_uploads_and_loses_none(tmp_path):
    """On a real disk of 9 MB, which only this server sees."""
    tokens, disk = begin_course(tmp_path / "course", limits="keep_free=1"), tmp_path / "disk"
    disk.mkdir()
    script = f'cp -r course disk/ && exec "{sys.executable}" -m gamehall serve disk/course --port 0'
    small = ["--dev-bind", "/", "/", "--size", str(9 * 2**20), "--tmpfs", disk, "--die-with-parent"]
    server = Running(
        [require("bwrap"), *small, "sh", "-c", f"{script} --sandbox none"], cwd=tmp_path
    )
    with server.process:
        try:
            student = Visitor(server, tokens["anna"])
            (site,) = psutil.Process(server.process.pid).children()
            (filler := Path(f"/proc/{site.pid}/root{disk}/filler")).write_bytes(bytes(3 * 2**20))
            answers = [student.upload(bytes([n]) * 700_000, "a.pdf") for n in range(8)]
            taken = [each.json["id"] for each in answers if each.status == 201]
            assert taken and answers[-1].status == 507 and "full" in answers[-1].json["error"]
            with pytest.raises(OSError, match="No space"):
                filler.write_bytes(bytes(10 * 2**20))
            assert student.upload("print()").status == 507
            for number, each in enumerate(taken):
                assert student.get(f"/submissions/{each}/file").body == bytes([number]) * 700_000
            filler.unlink()
            assert student.hand_in("x", name="a.pdf")["status"] == "failed"
        finally:
            server.process.kill()
            server.wait()


def test_a_missing_toolchain_or_a_dead_worker_fails_nobody(tmp_path):
    folder = tmp_path / "course"
    tokens = begin_course(folder)
    with serving(folder, "--log-level", "debug") as server:
        anna, staff = Visitor(server, tokens["anna"]), Visitor(server, tokens["teacher"])
        files = {"bot.toml": 'build = "ghc Main.hs"\nrun = "./Main"', "Main.hs": "main = pure ()"}
        if shutil.which("ghc") is None:
            path = f"/api/submissions/{anna.upload(zipped(files), 'bot.zip').json['id']}"
            assert "ghc" in wait_until(lambda: anna.get(path).json["delay"])
            assert (
                anna.get(path).json["status"] == "queued"
                and "ghc" in staff.get("/staff/arena").text
            )
        version = anna.upload(bot()).json["id"]
        wait_until(lambda: anna.get(f"/api/submissions/{version}").json["status"] != "queued")
        psutil.Process(server.wait_for_log("worker started")["pid"]).kill()
        assert "status -9" in server.wait_for_log("worker ended")["hint"]
        assert anna.verdict(version)["status"] == "passed"


def test_arrival_decides_lateness_and_an_extension_counts_backwards(tmp_path):
    folder = tmp_path / "course"
    tokens = begin_course(folder)
    with serving(folder) as server:
        in_time = Visitor(server, tokens["anna"]).upload(BROKEN).json
    write_settings(folder, due_in=0)
    with serving(folder) as server:
        anna, staff = Visitor(server, tokens["anna"]), Visitor(server, tokens["teacher"])
        late = anna.upload(BROKEN + " ").json
        assert (anna.verdict(in_time["id"])["late"], late["late"]) == (False, True)
    write_settings(folder, due_in=-60, late_days=0)
    with serving(folder) as server:
        anna, staff = Visitor(server, tokens["anna"]), Visitor(server, tokens["teacher"])
        assert "closed at" in anna.upload(BROKEN).json["error"]
        assert anna.post(f"/submissions/{in_time['id']}/activate").status == 403
        extension = "/staff/arena/teams/1/extension"
        statuses = [staff.post(extension, deadline=each).status for each in ("soon", "2001-01-01")]
        assert statuses == [400, 400]
        assert staff.post(extension, deadline="2999-01-01T12:00").status == 303
        assert not anna.verdict(late["id"])["late"] and anna.upload(BROKEN).status == 201
        assert Visitor(server, tokens["bela"]).upload(BROKEN).status == 403


def test_submit_hands_in_a_folder_and_remembers_the_link(tmp_path):
    tokens = begin_course(tmp_path / "course")
    work = write_files(tmp_path / "my böt", {"bot.py": bot(), ".venv/huge.py": "x"})
    home = {"XDG_CONFIG_HOME": str(tmp_path), "APPDATA": str(tmp_path), "HOME": str(tmp_path)}

    def submit(*words):
        return run("gamehall", "submit", *words, env=home | {"no_proxy": "*"}, cwd=work)

    assert "--link" in submit("arena").stderr
    with serving(tmp_path / "course") as server:
        link = f"http://localhost:{server.port('course')}/sign-in/{tokens['anna']}"
        assert "not valid" in submit("arena", "--link", link[:-1]).stderr
        receipt = json.loads(submit("arena", "--link", link, "--json").stdout)
        assert (receipt["file"], receipt["status"], receipt["active"]) == (
            "my böt.zip",
            "passed",
            True,
        )
        assert b"huge" not in Visitor(server, tokens["anna"]).get("/submissions/1/file").body
        (work / "bot.py").write_text(BROKEN)
        broken = submit("arena", "bot.py")
        assert broken.returncode == 1 and "my secret crash" in broken.stdout
        assert hashlib.sha256(BROKEN.encode()).hexdigest() in broken.stdout
        assert rows(tmp_path / "course", "SELECT id FROM versions WHERE active") == [(1,)]
    assert "not handed in" in submit("arena").stderr


def test_checks_and_matches_go_to_a_cluster(tmp_path):
    tokens = begin_course(folder := tmp_path / "course")
    with (
        scheduler(tmp_path) as address,
        worker(address, tmp_path / "worker", TZ="FAR+5"),
        serving(folder, "--cluster", address) as server,
    ):
        anna = Visitor(server, tokens["anna"])
        wait_until(lambda: server.logs("workers", count=1))
        only_there = bot("import os; assert os.environ.get('TZ') == 'FAR+5'")
        assert anna.hand_in(only_there)["status"] == "passed"
        (place,) = wait_until(lambda: anna.get("/api/assignments/arena/ladder").json["standings"])
        assert place["own"] and place["elo_low"] < place["elo"] < place["elo_high"]
        assert not any(each["details"] for each in anna.verdict(1)["parts"].values())


def test_checks_go_on_while_the_cluster_cannot_be_reached(tmp_path):
    tokens = begin_course(tmp_path)
    with dead_port() as port, serving(tmp_path, "--cluster", f"127.0.0.1:{port}") as server:
        assert Visitor(server, tokens["anna"]).hand_in(bot())["status"] == "passed"
        assert not server.logs("worker ended")


def test_neither_a_cleaning_of_temporary_files_nor_a_kill_leaves_a_trace(tmp_path, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    tokens = begin_course(folder := tmp_path / "course", due_in=-60)

    def matches():
        return rows(folder, "SELECT fault1 || fault2 FROM matches")

    with serving(folder, "--log-level", "debug") as server:
        anna = Visitor(server, tokens["anna"])
        anna.hand_in(zipped({"bot.py": bot()}), name="bot.zip")
        wait_until(lambda: rows(folder, "SELECT 1 FROM ratings"), "a rating")
        for scratch in temporary.glob("gamehall-*/"):
            shutil.rmtree(scratch, ignore_errors=True)
        assert Visitor(server, tokens["bela"]).hand_in(bot("PICK = 1"))["status"] == "passed"
        wait_until(matches, "a ladder match")
        assert set(matches()) == {("",)}

        worker = psutil.Process(server.wait_for_log("worker started")["pid"])
        left = [path for path in temporary.iterdir() if path.is_dir()]
        (stray := folder / "results/arena/.unpacked/stray").touch()
        for process in [*worker.children(recursive=True), worker]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        wait_until(lambda: left and not any(path.exists() for path in left), "the clean-up")
        wait_until(lambda: not stray.exists(), "the removal of unpacked uploads")
