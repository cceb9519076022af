"""A student's first commands on her own machine, whatever its system.

Her folder has spaces and accents in its name, her files have CRLF, there is no sandbox, and no
Python is on her PATH.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import psutil
import pytest

from tests.support.commands import command_line, environment, run, start, wait_until
from tests.support.course import begin_course, bot
from tests.support.poker_class import put, put_server
from tests.support.ports import dead_port
from tests.support.tournament import is_alive, write_files

pytestmark = pytest.mark.portable

BARE = ("--sandbox", "none", "--port", 0, "--start-time", 60)
SMALL = ("--size", 4, "--bank", 60)
# It starts a child that leaves its group and holds a file open, and then says who they are.
PARENT = """
    import subprocess, sys
    code = "import time; held = open('held', 'w'); print(flush=True); time.sleep(600)"
    apart = {"start_new_session": os.name == "posix", "stdout": subprocess.PIPE}
    child = subprocess.Popen([sys.executable, "-c", code], **apart)
    child.stdout.readline()
    with open(os.environ["NOTES"], "a") as notes:
        print(os.getpid(), child.pid, file=notes)
"""


@pytest.fixture
def home(tmp_path):
    (home := tmp_path / "Kő Éva" / "házi feladat").mkdir(parents=True)
    (home.parent / "temp").mkdir()
    return home


@pytest.fixture
def hers(home):
    """Arguments for `run` and `start`."""
    paths = (each for each in os.get_exec_path() if not any(Path(each).glob("python*")))
    variables = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(home.parent / "temp"))
    variables |= dict.fromkeys(("XDG_CONFIG_HOME", "APPDATA", "HOME"), str(home.parent))
    variables |= {"PATH": os.pathsep.join(paths), "NOTES": str(home / "notes"), "no_proxy": "*"}
    return {"cwd": home, "env": variables}


def as_notepad_saves(folder):
    for path in folder.iterdir():
        path.write_bytes(
            b"\xef\xbb\xbf" + path.read_bytes().replace(b"\r", b"").replace(b"\n", b"\r\n")
        )


def noted_processes(home):
    found = []
    for pid in (home / "notes").read_text().split():
        with contextlib.suppress(psutil.NoSuchProcess):
            found.append(psutil.Process(int(pid)))
    return found


def test_a_kit_is_checked_duelled_and_graded(home, hers):
    assert run("arena", "new", "első bot", **hers).returncode == 0
    as_notepad_saves(home / "első bot")
    checked = run("arena", "check", "első bot", *BARE, "--bank", 60, timeout=170, **hers)
    assert checked.returncode == 0 and " 0 failed" in checked.stdout, checked.stdout
    flags = (*BARE, *SMALL, "--json")
    duel = run("arena", "duel", "első bot", "search", "--rounds", 4, "--nodes", 50, *flags, **hers)
    assert duel.returncode == 0 and "első bot" in duel.stdout, duel.stderr
    write_files(home, {"rubric.toml": "[points]\r\nprotocol = 40\r\ngreedy = 10\r\n"})
    graded = run(
        "arena", "grade", "első bot", "--rubric", "rubric.toml", *flags, timeout=170, **hers
    )
    assert json.loads(graded.stdout)["total"] == 40
    assert [*(home.parent / "temp").glob("gamehall-*/")] == []


def test_what_a_bot_prints_keeps_its_accents(home, hers):
    write_files(home, {"hibás/bot.py": "print('Lépés: ő')\nraise ValueError('üres mező')"})
    found = run("arena", "check", "hibás", *BARE, **hers).stdout
    write_files(home, {"üres/bot.py": "print()"})
    assert "exited with status 0" in run("arena", "check", "üres", *BARE, **hers).stdout
    assert "Lépés: ő" in found and "ValueError: üres mező" in found and "\\r\n" not in found


def test_a_bots_children_and_their_open_files_go_with_it(home, hers):
    write_files(home, {"parent/bot.py": bot(PARENT)})
    result = run("arena", "duel", "parent", "random", "--rounds", 2, *BARE, *SMALL, **hers)
    assert result.returncode == 0 and len((home / "notes").read_text().split()) == 2
    assert not any(
        "held" in " ".join(each.cmdline()) for each in filter(is_alive, noted_processes(home))
    )
    assert [*(home.parent / "temp").glob("gamehall-*/")] == []


def test_they_also_go_when_the_command_is_killed(home, hers):
    write_files(home, {"parent/bot.py": bot(PARENT + "    import time; time.sleep(600)")})
    with start("arena", "duel", "parent", "random", *BARE, "--jobs", 1, **hers):
        wait_until(lambda: (home / "notes").exists() and (home / "notes").read_text())
        processes = noted_processes(home)
    assert len(processes) == 2
    wait_until(lambda: not any(map(is_alive, processes)), "the bot and its child to end")


def test_one_match_is_served_and_its_port_can_be_used_again_at_once(home, hers):
    flags = ("--once", "--opponent", "greedy", *SMALL)
    with start("arena", "serve", "--port", 0, *flags, **hers) as server:
        port = server.port("arena")
        assert "in use" in run("arena", "serve", "--port", port, "--db", "other.db", **hers).stderr
        assert run("arena", "bot", "--port", port, "--name", "Győző", **hers).returncode == 0
        assert server.wait() == 0 and "Győző" in "".join(server.stdout)
    with start("arena", "serve", "--port", port, *flags, **hers) as server:
        server.port("arena")
        program = [sys.executable, write_files(home, {"bot.py": bot()}) / "bot.py"]
        subprocess.run(program, env=environment({"ARENA_PORT": str(port)}), check=True, timeout=60)
        assert server.wait() == 0
    assert len(json.loads(run("arena", "history", "--json", **hers).stdout)) == 2


def test_localhost_is_served_on_every_address_that_it_may_mean(hers):
    with start("arena", "serve", "--port", 0, "--web", 0, **hers) as server:
        for *_, address in socket.getaddrinfo(
            "localhost", server.port("arena"), type=socket.SOCK_STREAM
        ):
            with socket.create_connection(address[:2], 60) as connection:
                assert b"init" in connection.recv(512)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for path, kind in [("", "text/html"), ("static/arena/player.js", "text/javascript")]:
            with opener.open(f"http://localhost:{server.port('web')}/{path}") as answer:
                assert answer.headers.get_content_type() == kind


def test_both_games_are_played_through_a_pipe(hers):
    played = run("arena", "play", "--opponent", "random", input="1 3 4 2\r\nquit\r\n", **hers)
    assert played.returncode == 0 and "#" in played.stdout and "Illegal" not in played.stdout
    with start("poker", "serve", "--port", 0, "--pause", 0, **hers) as server:
        address = ("--port", server.port("poker"))
        with start("poker", "bot", *address, "--room", "szőnyeg", **hers):
            server.wait_for_log("room created", room="szőnyeg")
            typed = "join szőnyeg\r\nbet 10\r\n"
            played = run("poker", "play", *address, input=typed, **hers)
    assert played.returncode == 0 and "szőnyeg" in played.stdout


def test_arguments_are_taken_as_they_are_and_a_bad_file_name_is_explained(home, hers):
    assert run("arena", "new", "%PATH%", **hers).returncode == 0 and (home / "%PATH%").is_dir()
    refused = run("arena", "serve", "--port", 0, "--db", "a?" * 200, **hers)
    assert refused.returncode == 1 and "Cannot use" in refused.stderr


def test_a_name_survives_output_in_a_legacy_code_page(home, hers):
    line = command_line("arena", "new", "Győző")
    narrow = environment(hers["env"] | {"PYTHONIOENCODING": "cp850"})
    printed = subprocess.run(line, env=narrow, cwd=home, capture_output=True, check=True).stdout
    assert rb"Gy\u0151z\u0151" in printed and (home / "Győző" / "bot.py").exists()


def test_a_poker_kit_and_a_whole_solution_are_checked(home, hers):
    flags = ("--sandbox", "none", "--start-time", 60, "--bet-time", 5, "--games", 30, "--json")
    assert run("poker", "new", "új póker", **hers).returncode == 0
    as_notepad_saves(home / "új póker")
    with dead_port() as port:
        pass
    kit = run("poker", "check", "új póker", "--port", port, "--answer-time", 0.5, *flags, **hers)
    assert json.loads(kit.stdout)["verdicts"][0]["status"] == "passed"
    put_server(home / "kész", "threads", 5, {"3000": str(port)})
    put(home / "kész", "client.py", {"3000": str(port)})
    put(home / "kész", "poker.toml")
    for role in ((), ("--client",)):
        done = run("poker", "check", *role, "kész", "--port", port, *flags, timeout=170, **hers)
        assert [
            each for each in json.loads(done.stdout)["verdicts"] if each["status"] == "failed"
        ] == []


def test_work_is_handed_in_from_a_folder(home, hers):
    tokens = begin_course(course := home.parent / "course")
    write_files(home, {"első bot/src/bot.py": bot()})
    with start("gamehall", "serve", course, "--port", 0, "--sandbox", "none", **hers) as server:
        link = f"http://localhost:{server.port('course')}/sign-in/{tokens['anna']}"
        first = run("gamehall", "submit", "arena", "első bot", "--link", link, "--no-wait", **hers)
        again = run("gamehall", "submit", "arena", "első bot", "--no-wait", "--json", **hers)
    assert "Version 1 arrived" in first.stdout, first.stderr
    assert json.loads(again.stdout)["file"] == "első bot.zip"
