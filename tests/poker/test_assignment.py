"""Classes of EASYPOKER servers and clients: found, started, checked and graded."""

import json
import re
import sys
import zipfile

import pytest

from gamehall.submissions.entrants import entrant_at
from poker.check.programs import program_of
from tests.support.commands import require, run, start, wait_until
from tests.support.poker_class import put_client, put_server
from tests.support.ports import dead_port
from tests.support.tournament import read_csv, write_files

BET_TIME = 5  # Long enough for a bet to be in time on a busy machine.
QUICK = ("--bet-time", BET_TIME, "--games", 60, "--start-time", 60)
CRASH = {
    "  if (!room) return false;": "  if (verb === 'JOIN_ROOM') room.pot;\n  if (!room) return;"
}


@pytest.fixture
def sandbox():
    return ("--sandbox", require("bwrap") and "bwrap")


def check(*args, **options):
    return json.loads(run("poker", "check", "--json", *args, timeout=170, **options).stdout)


def having(status, report):
    return {each["scenario"]: each for each in report["verdicts"] if each["status"] == status}


def test_without_a_sandbox_a_command_is_started_again_on_its_port(tmp_path):
    with dead_port() as port:
        put_server(tmp_path, "node", BET_TIME, CRASH | {"5555": str(port), "6 &&": "0 &&"})
    flags = ("--sandbox", "none", "--port", port, *QUICK)
    report = check(*flags, "--", require("node"), "server.js", cwd=tmp_path)
    assert "TypeError" in having("failed", report)["garbage"]["finding"]["output"]
    assert "stays-up" in having("passed", report)


def test_a_client_that_never_connects_has_failed_and_one_with_a_window_waits(tmp_path, sandbox):
    files = {
        "sleeps/client.py": "import time\ntime.sleep(100)",
        "window/client.py": "import tkinter\ntkinter.Tk()",
    }
    write_files(tmp_path, files)
    sleeps = check("--client", tmp_path / "sleeps", "--start-time", 0.3, *sandbox)
    assert list(having("failed", sleeps)) == ["starts"] and not sleeps["withheld"]
    window = check("--client", tmp_path / "window", *QUICK, *sandbox)
    assert "--listen" in window["verdicts"][0]["note"] and "screen" in window["withheld"]
    assert all(each["hindered"] for each in window["verdicts"])


def test_our_own_client_passes():
    with dead_port() as port:
        command = (sys.executable, "-m", "poker", "play", "--plain")
    report = check("--client", "--sandbox", "none", "--port", port, *QUICK, "--", *command)
    assert len(having("passed", report)) == len(report["verdicts"]), report


def test_a_person_is_told_what_to_do_and_is_believed():
    with dead_port() as port:
        flags = ("--host", "127.0.0.1", "--port", port)
    with start("poker", "check", "--client", "--listen", "--json", *flags) as checker:
        wait_until(lambda: checker.stderr)
        checker.process.stdin.write("n\nn\ny\n")  # No hand, no ERROR, but the hang-up.
        checker.process.stdin.flush()
        with start("poker", "play", "--plain", *flags) as client:
            done = []

            def obey():
                tasks = re.findall(r"(Create|Join|Leave|Bet).* room (\w+)", "".join(checker.stderr))
                for verb, room in tasks[len(done) :]:
                    amount = {"Create": 15, "Bet": 61}.get(verb, "")
                    print(verb.lower(), room, amount, file=client.process.stdin, flush=True)
                    done.append(verb)
                return checker.process.poll() is not None

            wait_until(obey)
        assert checker.wait() == 1
    report = json.loads("".join(checker.stdout))
    assert list(having("passed", report)) == ["starts", "commands", "server-gone"]
    assert list(having("failed", report)) == ["hand", "error"]


def test_the_kits_pass_their_first_scenarios_and_are_graded(tmp_path, sandbox):
    needs = {"python": "python3", "java": "javac", "cpp": "g++", "js": "node"}
    for lang, program in needs.items():
        require(program)
        assert run("poker", "new", tmp_path / "class" / lang, "--lang", lang).returncode == 0
    put_server(tmp_path / "class/done", "loop", BET_TIME)
    put_client(tmp_path / "class/done")
    write_files(tmp_path, {"rubric.toml": "[points]\nserver = 58\nclient = 11"})
    flags = ("--out", "out", "--rubric", "rubric.toml", *QUICK, *sandbox)
    assert run("poker", "grade", "class", *flags, cwd=tmp_path, timeout=170).returncode == 0
    grades = {row["name"]: row for row in read_csv(tmp_path / "out/grades.csv")}
    assert float(grades.pop("done")["total"]) == 69
    assert set(grades) == set(needs)
    for row in grades.values():
        assert 4 <= float(row["server"]) < 20 and float(row["client"]) == 3, row
    with zipfile.ZipFile(tmp_path / "out/feedback.zip") as feedback:
        [page] = (name for name in feedback.namelist() if name.startswith("python"))
        assert "give each a thread" in feedback.read(page).decode()


JAVA = "class {} {{ public static void main(String[] a) throws Exception {{ {} }} }}"
LISTENS, DIALS = (
    "import socket\nsocket.socket().accept()",
    "import socket\nsocket.socket().connect(a)",
)


@pytest.mark.parametrize(
    ("files", "server", "client"),
    [
        ({"szerver.py": LISTENS, "kliens.py": DIALS}, "szerver.py", "kliens.py"),
        ({"server/main.py": LISTENS, "client/main.py": DIALS}, "server/main.py", "client/main.py"),
        (
            {"a.js": "require('net').createServer(f).listen(3000)", "b.py": DIALS},
            "a.js",
            "b.py",
        ),
        (
            {
                "src/Main.java": JAVA.format("Main", "new Hall();"),
                "src/Hall.java": "class Hall { java.net.ServerSocket door; }",
                "src/Seat.java": JAVA.format("Seat", 'new Socket("localhost", 3000);'),
            },
            "Main",
            "Seat",
        ),
        (
            {
                "a.py": "",
                "b.py": "",
                "poker.toml": "[server]\nrun='x a.py'\n[client]\nrun='x b.py'",
            },
            "a.py",
            "b.py",
        ),
    ],
)
def test_the_server_and_the_client_are_told_apart(tmp_path, files, server, client):
    write_files(tmp_path, files)
    for role, main in (("server", server), ("client", client)):
        entrant = program_of(entrant_at(tmp_path), role).entrant
        assert entrant.problem is None
        assert main in f"{entrant.recipe.folder}/{entrant.recipe.run[-1]}"


@pytest.mark.parametrize(
    ("files", "role", "complaint"),
    [
        ({"one.py": LISTENS, "two.py": LISTENS}, "server", "ambiguous which is the server"),
        ({"server.py": LISTENS}, "client", "No client was found"),
        ({"poker.toml": "run = 'x'"}, "server", "below [server] or [client]"),
        ({"poker.toml": "[server]\nbuild = 'make'"}, "server", "'run' is missing"),
        ({"poker.toml": "[client]\narguments = 'a > b'"}, "client", "plain words"),
        ({"poker.toml": "[client]\njoins = 'j'"}, "client", "no key 'joins'"),
        ({"poker.toml": "[client]\nbet = 'b {sum}'"}, "client", "{room} {credits}"),
    ],
)
def test_doubt_is_named_with_its_cure(tmp_path, files, role, complaint):
    write_files(tmp_path, files)
    assert complaint in program_of(entrant_at(tmp_path), role).entrant.problem
