"""Classes of EASYPOKER servers and clients: found, started, checked and graded."""

import json
import re
import sys
import zipfile

import pytest

from gamehall.submissions.entrants import entrant_at
from poker.check.programs import program_of
from tests.support.commands import require, run, start, wait_until
from tests.support.poker_class import RIGHT_SERVERS, put_client, put_server
from tests.support.ports import dead_port
from tests.support.tournament import read_csv, write_files

BET_TIME = 5  # Long enough for a bet to be in time on a busy machine.
QUICK = ("--bet-time", BET_TIME, "--games", 60, "--start-time", 60)
CRASH = {
    "  if (!room) return false;": "  if (verb === 'JOIN_ROOM') room.pot;\n  if (!room) return;"
}
CLIENT_BUGS = {
    "": [],
    "swaps fields": ["commands"],
    "no newline": ["commands"],
    "no amounts": ["results"],
    "one room": ["two-games"],
    "hides errors": ["error"],
    "drops pieces": ["split-lines"],
    "one line a read": ["joined-lines"],
    "spins": ["server-gone"],
}


@pytest.fixture
def sandbox():
    return ("--sandbox", require("bwrap") and "bwrap")


def check(*args, **options):
    return json.loads(run("poker", "check", "--json", *args, timeout=170, **options).stdout)


def having(status, report):
    return {each["scenario"]: each for each in report["verdicts"] if each["status"] == status}


def test_a_class_of_servers_shares_one_port_and_a_crash_costs_only_its_scenario(tmp_path, sandbox):
    for design in RIGHT_SERVERS:
        put_server(tmp_path / design, design, BET_TIME)
        put_client(tmp_path / design)
    put_server(tmp_path / "crash", "node", BET_TIME, CRASH)
    put_server(tmp_path / "seven", "loop", BET_TIME, {"== 6": "== 7"})
    write_files(tmp_path, {"typo/server.py": "import socket\nsocket.create_server(('', 3000)"})
    require("javac"), require("node")
    reports = {each["name"]: each for each in check(tmp_path, *QUICK, *sandbox)}
    failed = {name: having("failed", report) for name, report in reports.items()}
    assert {name: list(each) for name, each in failed.items() if each} == {
        "crash": ["join-refusals", "garbage"],
        "seven": ["seventh-player"],
        "typo": ["starts"],
    }, failed
    for name in (*RIGHT_SERVERS, "crash"):
        assert {"winners", "bet-time", "stays-up"} <= having("passed", reports[name]).keys()
    death = failed["crash"]["join-refusals"]["finding"]
    assert "died after the line 'JOIN_ROOM" in death["happened"] and "TypeError" in death["output"]
    assert reports["node"]["verdicts"][0]["note"] == "on port 5555, not 3000"
    assert "SyntaxError" in failed["typo"]["starts"]["finding"]["output"]


def test_without_a_sandbox_a_command_is_started_again_on_its_port(tmp_path):
    with dead_port() as port:
        put_server(tmp_path, "node", BET_TIME, CRASH | {"5555": str(port), "6 &&": "0 &&"})
    flags = ("--sandbox", "none", "--port", port, *QUICK)
    report = check(*flags, "--", require("node"), "server.js", cwd=tmp_path)
    assert "TypeError" in having("failed", report)["garbage"]["finding"]["output"]
    assert "stays-up" in having("passed", report)


def test_each_fault_of_a_client_fails_its_own_scenario(tmp_path, sandbox):
    for bug in CLIENT_BUGS:
        put_client(tmp_path / f"with {bug}".strip(), bug)
    undriven = {"gui": "import tkinter\ntkinter.Tk()", "mute": "s = connect()\ninput()\ninput()"}
    for name, code in undriven.items():
        connect = "connect = lambda: socket.create_connection(('localhost', 3000))"
        write_files(tmp_path, {f"{name}/client.py": f"import socket\n{connect}\n{code}"})
    reports = {each["name"]: each for each in check("--client", tmp_path, *QUICK, *sandbox)}
    assert {name: list(having("failed", each)) for name, each in reports.items()} == {
        **{f"with {bug}".strip(): scenarios for bug, scenarios in CLIENT_BUGS.items()},
        **{name: [] for name in undriven},
    }
    assert len(having("passed", reports["with"])) == len(reports["with"]["verdicts"])
    for name in undriven:
        assert "--listen" in next(iter(having("not observed", reports[name]).values()))["note"]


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
        ({"poker.toml": "[client]\njoins = 'j'"}, "client", "no key 'joins'"),
        ({"poker.toml": "[client]\nbet = 'b {sum}'"}, "client", "{room} {credits}"),
    ],
)
def test_doubt_is_named_with_its_cure(tmp_path, files, role, complaint):
    write_files(tmp_path, files)
    assert complaint in program_of(entrant_at(tmp_path), role).entrant.problem
