"""Servers and clients of every quality get the points that a careful person would give them.

The bands are model-labelled, and were noted before the programs were first graded. They are per
cent of each part. Each submission pairs one server with one client, and all share port 3000.
"""

from typing import NamedTuple

import pytest

from tests.support.commands import require
from tests.support.families import grade_family, misses, patched
from tests.support.poker_class import PROGRAMS
from tests.support.tournament import write_files

BET_TIME = 5  # Long enough for a bet to be in time on a busy machine.
NOTHING = (0, 0)
ONLY_A_START = (1, 25)
HALF_WORKS = (30, 80)  # Much of it works, but it is of no use for a game.
ONE_BROAD_FAULT = (70, 97)  # It can be played with, and its fault hides some of the rest.
ONE_FAULT = (90, 97)
RIGHT = (100, 100)


class Program(NamedTuple):
    band: tuple[int, int]
    files: dict
    says: tuple[str, ...] = ()  # On the feedback page.
    waits: bool = False  # The total is left to staff.


def variant(name, changes=None):
    return {name: patched((PROGRAMS / name).read_text(encoding="utf-8"), changes or {})}


def server(name, changes=None):
    return variant(name, {"BET_TIME = 30": f"BET_TIME = {BET_TIME}"} | (changes or {}))


def menu_client(bug="", changes=None):
    program = variant("client.py", {'BUG = ""': f"BUG = {bug!r}"} | (changes or {}))
    return program | variant("poker.toml")


def with_one_fault(bug, cause):
    return Program(ONE_FAULT, menu_client(bug), (cause,))


CONNECT = "import socket\nserver = socket.create_connection(('localhost', 3000))\n"
FAMILY = {
    "crashes-at-once": (
        Program(NOTHING, {"server.py": "import socket\nsocket.listen(3000"}, ("SyntaxError",)),
        Program(NOTHING, {"client.py": "import sokcet"}, ("sokcet",)),
    ),
    "only-asks-a-name": (
        Program(NOTHING, {"server.py": "print('Listening on 3000')"}),
        Program(NOTHING, {"client.py": 'input("Name: ")'}, ("waits for the keyboard",), True),
    ),
    "one-client-at-a-time": (
        Program(
            ONLY_A_START,
            server(
                "threads.py", {"[listener.accept()[0]]).start()": "[listener.accept()[0]]).run()"}
            ),
            ("give each a thread",),
        ),
        Program(ONLY_A_START, {"client.py": CONNECT}),
    ),
    "never-deals": (
        Program(
            ONLY_A_START,
            server("threads.py", {"        room.deal()\n": ""}),
        ),
        Program(ONLY_A_START, menu_client("no newline"), ("must end with",)),
    ),
    "bettors-cannot-win": (
        Program(
            HALF_WORKS,
            server("threads.py", {"and own[0] > 1]": "and own[0] > 1 and each not in self.bets]"}),
            ("whoever has sent a BET loses",),
        ),
        Program(HALF_WORKS, menu_client("swaps fields"), ("their order are wrong",)),
    ),
    "losers-are-not-told": (
        Program(
            HALF_WORKS,
            server(
                "threads.py", {'send(player, f"GAME_LOST {self.name} {stakes[player]}")': "pass"}
            ),
            ("only the winners",),
        ),
        Program(ONLY_A_START, variant("client.py"), ('join = "2\\n{room}"',), True),
    ),
    "wrong-amounts": (
        Program(
            ONE_BROAD_FAULT,
            server("threads.py", {"{self.pot / len(winners)}": "{stakes[player]}"}),
            ("repeats the winner's own bet",),
        ),
        Program(ONE_BROAD_FAULT, menu_client("no amounts"), ("its amount is left out",)),
    ),
    "no-timer": (
        Program(
            ONE_BROAD_FAULT,
            server("threads.py", {"            self.timer.start()\n": ""}),
            ("no timer ends the betting",),
        ),
        Program(ONE_BROAD_FAULT, menu_client("", {'"LEAVE_ROOM"': '"LEAVE"'})),
    ),
    "dies-of-an-unknown-room": (
        Program(
            ONE_FAULT,
            server(
                "server.js",
                {"(!room) return false;": "(!room) return verb === 'JOIN_ROOM' && room.pot;"},
            ),
            ("died after the line 'JOIN_ROOM", "TypeError"),
        ),
        with_one_fault("one room", "it keeps one room and one hand"),
    ),
    "seats-seven": (
        Program(ONE_FAULT, server("event_loop.py", {"== 6": "== 7"}), ("the seventh got OK",)),
        with_one_fault("hides errors", "its reason is not printed"),
    ),
    "takes-low-bets": (
        Program(
            ONE_FAULT,
            server("event_loop.py", {"< rooms[name].min_bet": "< 1"}),
            ("not compared with min_bet",),
        ),
        with_one_fault("drops pieces", "one read is taken for one line"),
    ),
    "lowest-hand-wins": (
        Program(
            ONE_BROAD_FAULT,
            server("threads.py", {"max((size, number) for": "max((size, -number) for"}),
        ),
        with_one_fault("one line a read", "one read is taken for one line"),
    ),
    "right-threads": (
        Program(RIGHT, server("threads.py")),
        with_one_fault("spins", "it never stops printing"),
    ),
    "right-event-loop": (Program(RIGHT, server("event_loop.py")), Program(RIGHT, menu_client())),
    "right-node": (
        Program(RIGHT, server("server.js"), ("on port 5555, not 3000",)),
        Program(RIGHT, variant("client.js")),
    ),
    "right-java-with-arguments": (
        Program(
            RIGHT,
            server("Server.java", {"Socket(3000,": "Socket(Integer.parseInt(arguments[0]),"}),
            ('arguments = "3000"',),
        ),
        Program(RIGHT, variant("Client.java"), ('arguments = "localhost 3000"', "poker.toml")),
    ),
    "no-server-and-asks-first": (
        Program(NOTHING, {}, ("No server was found",)),
        Program(
            RIGHT,
            variant(
                "client.py",
                {'("localhost", 3000)': '(input("Host: "), 3000)', 'input("Név: ")': ""},
            )
            | variant("poker.toml", {'start = "Anna"': ""}),
            ('start = "localhost"',),
        ),
    ),
    "no-server-and-its-arguments-described": (
        Program(NOTHING, {}),
        Program(
            RIGHT,
            variant("client.py", {"import os": "import os, sys", "3000": "int(sys.argv[2])"})
            | variant("poker.toml", {"[client]": '[client]\narguments = "-p 3000"'}),
        ),
    ),
    "no-server-and-a-window": (
        Program(NOTHING, {}),
        Program(NOTHING, {"client.py": "import tkinter\ntkinter.Tk()"}, ("graphical",), True),
    ),
    "nothing-but-a-report": (Program(NOTHING, {"report.md": "No time."}), Program(NOTHING, {})),
}


@pytest.mark.timeout(300)
def test_every_submission_lands_in_its_band(tmp_path):
    for program in ("bwrap", "node", "javac"):
        require(program)
    for name, (own_server, own_client) in FAMILY.items():
        write_files(tmp_path / "class" / name, own_server.files | own_client.files)
    flags = ("--sandbox", "bwrap", "--bet-time", BET_TIME, "--games", 60, "--start-time", 10)
    rows = grade_family("poker", tmp_path, "[points]\nserver = 100\nclient = 100", *flags)
    assert [
        miss
        for name, pair in FAMILY.items()
        for part, program in zip(("server", "client"), pair, strict=True)
        for miss in misses(rows[name], part, program.band, program.says)
    ] == []
    waiting = {name for name, row in rows.items() if not row["total"]}
    assert waiting == {name for name, (_, client) in FAMILY.items() if client.waits}
    assert all("could not be driven" in rows[name]["note"] for name in waiting)
