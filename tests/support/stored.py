"""The files that a release stores, written by its own commands.

`python -m tests.support.stored FOLDER` writes them. A release keeps that folder in
`tests/fixtures`, and `tests/test_releases.py` opens it with every later one. Every program in it
notes its starts in the file that `STARTS_LOG` names, so a test can tell what was run again.
"""

import contextlib
import json
import re
import shutil
import signal
import sqlite3
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.support.commands import run, start, wait_until
from tests.support.course import Visitor, enrol, rows
from tests.support.poker_class import put_client, put_server
from tests.support.tournament import QUICK, UNSANDBOXED, python_source, write_files, zipped

ADAPTIVE_FLAGS = (*QUICK, *UNSANDBOXED, "--newline", "--format", "adaptive", "--matches", 12)
ARENA_FLAGS = (*QUICK, *UNSANDBOXED, "--class-rounds", 8)
# A poker server's port cannot be 0. No other test uses this one.
POKER_FLAGS = ("--sandbox", "none", "--port", 23456, "--bet-time", 5, "--games", 60)
POKER_FLAGS += ("--start-time", 60)
RUBRIC = "[points]\nprotocol = 40\nrandom = 10\ngreedy = 15\nclass = 20\n"
CORRECTIONS = "name,add,total,late,reason\n{},5,,,Good report\n{},,12,,Agreed in person\n"

_NOTE_START = """
import os
if "STARTS_LOG" in os.environ:
    with open(os.environ["STARTS_LOG"], "a") as starts:
        starts.write("{}\\n")
"""
_THINKS = """
def room(cell, taken):
    return len(around(cell, taken))

def turn():
    step = max(around(me, [*excluded, opponent]), key=lambda c: room(c, [*excluded, opponent]))
    exits = around(opponent, [*excluded, step])
    return step, max(exits, key=lambda c: room(c, [*excluded, step]), default=me)
"""
_CRASHES_IN_PLAY = """
def after_answer(message):
    if message["cmd"] == "move" and len(excluded) > 4:
        raise SystemExit("out of ideas")
"""
_CLASS_LIST = """name,email,team,role
Anna Ács,anna@example.org,,
Béla Bán,bela@example.org,Pair,
Cili Cseh,cili@example.org,Pair,
Dani Deák,dani@example.org,,
Eszter Erős,eszter@example.org,,
Feri Fodor,feri@example.org,,
Gone Gál,gone@example.org,,
Teacher,teacher@example.org,,staff
"""
_GRADEBOOK = """Student,ID,SIS User ID,SIS Login ID,Section,Isola (77)
    Points Possible,,,,,85.00
Anna Ács,1,,anna@example.org,A,
Béla Bán,2,,bela@example.org,A,
Cili Cseh,3,,cili@example.org,A,
Dani Deák,4,,dani@example.org,A,
"""
_COURSE = """format = 1
title = "Programming"
time_zone = "Europe/Budapest"

[assignments.arena]
title = "Isola"
deadline = {deadline}
late_days = 2
late_penalty = 10
points = {{protocol = 40, random = 10, greedy = 15, class = 20}}

[assignments.arena.settings]
size = 4
bank = 60
start_time = 60
error_gap = 0.05
class_rounds = 8
port = 0

[assignments.poker]
deadline = 2099-05-17T23:59:59
settings = {{bet_time = 5, games = 60, start_time = 60, port = 23456}}
"""


def bot(name, hooks=""):
    # A traceback would bring a path of this machine into the stored output.
    return python_source(_NOTE_START.format(name) + "import sys\nsys.tracebacklimit = 0\n" + hooks)


def line_reading_bot(name):
    reads_lines = "lines = server.makefile()\nwhile data := lines.readline():"
    return bot(name, "PICK = 2").replace("while data := server.recv(512):", reads_lines)


def broken_bot(name):
    return _NOTE_START.format(name) + "raise SystemExit('no config')\n"


def succeed(*command, **options):
    result = run(*command, timeout=600, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def stored_matches(database):
    with (
        contextlib.suppress(sqlite3.Error),
        contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as db,
    ):
        return db.execute("SELECT count(*) FROM matches WHERE status = 'finished'").fetchone()[0]
    return 0


def interrupt_after(matches, out, *command):
    with start(*command, "--out", out, "--jobs", 1) as running:
        wait_until(lambda: stored_matches(out / "arena.db") >= matches)
        running.stop(signal.SIGINT)


def keep_export(game, database, target):
    target.write_text(succeed(game, "export", "--db", database), encoding="utf-8")


def write_records(folder):
    database = folder / "arena.db"
    with start("arena", "serve", "--port", 0, "--size", 4, "--db", database) as server:
        bot_flags = ("arena", "bot", "--port", server.port("arena"), "--seed", 1, "--level")
        with start(*bot_flags, "random", "--name", "Példa") as first:
            succeed(*bot_flags, "greedy", "--name", "other")
            first.wait()
        server.stop()
    succeed("arena", "analyze", 1, "--db", database, "--nodes", 1000)
    keep_export("arena", database, folder / "arena.jsonl")

    database = folder / "poker.db"
    with start("poker", "serve", "--port", 0, "--pause", 0, "--db", database) as server:
        for rule in ("original", "high-stakes"):
            bot_flags = ("poker", "bot", "--port", server.port("poker"), "--level", "random")
            bot_flags += ("--room", rule, "--rule", rule, "--games", 2)
            password = {"POKER_PASSWORD": "only-for-tests"}
            with start(*bot_flags, "--name", "anna", env=password) as first:
                succeed(*bot_flags, "--nickname", "Vendég")
                first.wait()
        server.stop()
    keep_export("poker", database, folder / "poker.jsonl")


def write_arena_class(folder):
    sources = {
        "thinks": bot("thinks", _THINKS),
        "twin-a": bot("twin-a", "PICK = 1"),
        "twin-b": bot("twin-b", "PICK = 1"),
        "reads-lines": line_reading_bot("reads-lines"),
        "crashes": bot("crashes", _CRASHES_IN_PLAY),
        "never-starts": broken_bot("never-starts"),
    }
    bots = write_files(folder / "bots", {f"{name}/bot.py": text for name, text in sources.items()})
    write_files(folder, {"rubric.toml": RUBRIC})

    interrupt_after(5, folder / "adaptive", "arena", "tournament", bots, *ADAPTIVE_FLAGS)

    grade = ("arena", "grade", bots, *ARENA_FLAGS, "--rubric", folder / "rubric.toml")
    corrections = {"corrections.csv": CORRECTIONS.format("twin-a", "never-starts")}
    graded, half_graded = folder / "graded", folder / "half-graded"
    succeed(*grade, "--out", write_files(graded, corrections))
    interrupt_after(stored_matches(graded / "arena.db") * 2 // 3, half_graded, *grade)
    write_files(half_graded, corrections)


def write_poker_class(folder):
    programs = folder / "poker-class"
    put_server(programs / "whole", "threads", 5, {'("", 3000)': '("localhost", 3000)'})
    put_client(programs / "whole")
    put_client(programs / "client-only", "hides errors")
    for source in programs.glob("*/*.py"):
        text = source.read_text().replace("3000", 'int(os.environ["POKER_PORT"])')
        source.write_text(_NOTE_START.format(source.parent.name) + text)
    write_files(programs, {"never-starts/server.py": broken_bot("never-starts")})
    corrections = {"corrections.csv": CORRECTIONS.format("client-only", "never-starts")}
    out = write_files(folder / "poker-graded", corrections)
    succeed("poker", "grade", programs, *POKER_FLAGS, "--out", out)


@contextlib.contextmanager
def visitors_of(course, tokens, **options):
    with start("gamehall", "serve", course, "--port", 0, "--sandbox", "none", **options) as server:
        yield {name: Visitor(server, token) for name, token in tokens.items()}
        assert server.stop() == 0
    assert server.logs("internal error") == []


def replay_of(visitor, match):
    """Who played a ladder match and how, as its page has it."""
    page = visitor.get(f"/matches/{match}").text
    replay = json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.DOTALL)[1])
    turns = [json.dumps(each["turns"]) for each in replay["rounds"]]
    digits = " ".join(re.sub(r"\D", "", each) for each in turns)
    return f"{replay['match']['players']} {replay['match']['score']} {digits}"


def write_course(folder):
    course = folder / "course"
    succeed("gamehall", "init", course)
    write_files(course, {"course.toml": _COURSE.format(deadline="2099-01-01T00:00:00")})
    tokens = enrol(course, _CLASS_LIST)
    poker_files = {path.name: path.read_bytes() for path in folder.glob("poker-class/whole/*")}
    with visitors_of(course, tokens) as people:
        people["anna"].hand_in(bot("anna-1"))
        people["anna"].hand_in(zipped({"mybot/bot.py": bot("anna-2", _THINKS)}), name="mybot.zip")
        people["anna"].hand_in(broken_bot("anna-3"))
        people["bela"].hand_in(bot("pair-1", "PICK = 1"))
        chosen = people["eszter"].hand_in(line_reading_bot("eszter-1"))
        people["eszter"].hand_in(bot("eszter-2", _CRASHES_IN_PLAY))
        people["eszter"].post(f"/submissions/{chosen['id']}/activate")
        people["gone"].hand_in(broken_bot("gone-1"))
        people["cili"].hand_in(zipped(poker_files), name="poker.zip", to="poker")
    enrol(course, "name,email,role\nGone Gál,gone@example.org,left")
    (folder / "class.csv").unlink()

    deadline = datetime.now(UTC)
    write_files(course, {"course.toml": _COURSE.format(deadline=deadline.isoformat())})
    query = """SELECT substr(email, 1, 4), members.team FROM people
        JOIN members ON person = id WHERE assignment = 'arena'"""
    teams = dict(rows(course, query))
    with visitors_of(course, tokens) as people:
        teacher = people["teacher"]
        extension = (deadline + timedelta(days=1)).isoformat()
        teacher.post(f"/staff/arena/teams/{teams['bela']}/extension", deadline=extension)
        people["cili"].hand_in(bot("pair-2", "PICK = 3"))
        people["dani"].hand_in(bot("dani-1", "PICK = 4"))
        people["anna"].post(f"/teams/{teams['anna']}/alias", alias="Kutya")
        people["anna"].post("/assignments/arena/challenges", opponent=teams["bela"])
        _wait_for_rest(course)
        corrections = CORRECTIONS.format("Pair", "Eszter Erős")
        for field, text in (("corrections", corrections), ("gradebook", _GRADEBOOK)):
            assert teacher.send("/staff/arena/grade", {"file.csv": text}, field).status == 303
            _wait_for_rest(course)
        teacher.post("/staff/arena/publish", shown="yes")
        shown = _what_the_course_shows(course, people)
    text = json.dumps({"tokens": tokens} | shown, indent=1, ensure_ascii=False)
    write_files(folder, {"course.json": text + "\n"})


def _wait_for_rest(course):
    query = """SELECT (SELECT count(*) FROM matches), (SELECT count(*) FROM jobs WHERE NOT done),
        (SELECT count(*) FROM versions WHERE active AND points IS NULL)"""
    before = None
    while (now := rows(course, query)[0]) != before or any(now[1:]):
        before = now
        time.sleep(5)


def _what_the_course_shows(course, people):
    teacher = people["teacher"]
    uploads = []
    for number, email in rows(
        course, "SELECT versions.id, email FROM versions JOIN people ON people.id = author"
    ):
        receipt = teacher.get(f"/api/submissions/{number}").json
        parts = receipt.pop("parts")
        receipt["parts"] = {name: {"share": part["share"]} for name, part in parts.items()}
        uploads.append({"author": email.partition("@")[0], "receipt": receipt})
    grades = {}
    for name, visitor in people.items():
        found = re.search(r"grade is <strong>(.*?) of", visitor.get("/assignments/arena").text)
        if found:
            grades[name] = found[1]
    matches = [number for (number,) in rows(course, "SELECT id FROM matches")]
    return {
        "uploads": uploads,
        "grades": grades,
        "ladder": people["anna"].get("/api/assignments/arena/ladder").json,
        "challenge": rows(course, "SELECT id FROM matches WHERE NOT rated")[0][0],
        "matches": {number: replay_of(teacher, number) for number in matches},
    }


def compact(folder):
    """Leave out the large pages that every run writes anew, and the remains of deleted rows."""
    for page in folder.rglob("similarity.html"):
        page.unlink()
    shutil.rmtree(folder / "adaptive" / "report")
    for database in folder.rglob("*.db"):
        with contextlib.closing(sqlite3.connect(database)) as db:
            db.execute("VACUUM")


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    target.mkdir()
    for write in (write_records, write_arena_class, write_poker_class, write_course, compact):
        write(target)
