"""Submissions for the EASYPOKER assignment, made from `tests/fixtures/poker_programs`."""

from pathlib import Path

PROGRAMS = Path(__file__).parents[1] / "fixtures" / "poker_programs"
RIGHT_SERVERS = {
    "threads": "threads.py",
    "loop": "event_loop.py",
    "node": "server.js",
    "java": "Server.java",
}


def put(folder, program, changes=()):
    text = (PROGRAMS / program).read_text(encoding="utf-8")
    for old, new in dict(changes).items():
        assert old in text
        text = text.replace(old, new)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / program).write_text(text, encoding="utf-8")


def put_server(folder, design, bet_time, changes=()):
    put(folder, RIGHT_SERVERS[design], {"BET_TIME = 30": f"BET_TIME = {bet_time}", **dict(changes)})


def put_client(folder, bug=""):
    put(folder, "client.py", {'BUG = ""': f"BUG = {bug!r}"})
    put(folder, "poker.toml")
