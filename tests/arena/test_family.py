"""Bots of every quality get the protocol points that a careful person would give them.

The bands are model-labelled, and were noted before the bots were first graded. They are per cent.
"""

from typing import NamedTuple

import pytest

from tests.support.commands import require
from tests.support.families import grade_family, misses, patched
from tests.support.tournament import SOURCES, python_source, write_files

NOTHING = (0, 0)
ONLY_CONNECTS = (1, 15)
CANNOT_PLAY = (10, 50)  # It speaks the protocol, but makes illegal turns in most rounds.
ONE_BROAD_FAULT = (65, 95)  # It plays the usual match, and its fault hides some of the rest.
ONE_RARE_FAULT = (85, 95)
RIGHT = (100, 100)


class Member(NamedTuple):
    band: tuple[int, int]
    files: dict
    says: tuple[str, ...] = ()  # On its feedback page.


def variant(name, changes=None):
    return {name: patched((SOURCES / name).read_text(encoding="utf-8"), changes or {})}


def hooked(hooks):
    return {"bot.py": python_source(hooks)}


ONLY_EXITS = """
def turn():
    step = max(around(me, [*excluded, opponent]), key=lambda cell: len(around(cell, excluded)))
    exits = around(opponent, [*excluded, step, me])
    return step, {}
"""
FAMILY = {
    "crashes-at-once": Member(NOTHING, {"bot.py": "import sokcet"}, ("sokcet",)),
    "does-not-compile": Member(
        NOTHING, variant("bot.c", {"return 2;": "return 2"}), ("compiler's output",)
    ),
    "asks-for-the-host": Member(
        NOTHING,
        hooked("def address():\n    return input('Host: '), 10000"),
        ("waits for the keyboard",),
    ),
    "wrong-port": Member(NOTHING, variant("bot.js", {"10000": "1000"})),
    "connects-and-leaves": Member(
        ONLY_CONNECTS, {"bot.py": "import socket\nsocket.create_connection(('localhost', 10000))"}
    ),
    "sends-no-json": Member(
        ONLY_CONNECTS, variant("bot.py", {"json.dumps(answer)": "str(answer)"}), ("json.dumps",)
    ),
    "same-turn-always": Member(CANNOT_PLAY, hooked("def turn():\n    return [1, 3], [5, 5]")),
    "swaps-row-and-column": Member(CANNOT_PLAY, variant("bot.c", {"x, y, r, c);": "y, x, c, r);"})),
    "forgets-their-exclusions": Member(
        CANNOT_PLAY,
        variant("bot.py", {'excluded.append(message["exclude"])': "pass"}),
        ("the opponent's exclusions",),
    ),
    "never-clears-the-board": Member(
        ONE_BROAD_FAULT,
        variant(
            "bot.c", {"memset(gone, 0, sizeof gone);": ";", "gone[32][32]": "gone[32][32] = {0}"}
        ),
        ("forget all excluded cells",),
    ),
    "assumes-seven": Member(
        ONE_BROAD_FAULT, variant("bot.py", {'message["K"]': "7"}), ('use "K" from init',)
    ),
    "leaves-on-any-error": Member(
        ONE_BROAD_FAULT, variant("bot.c", {"continue;": "return 0;"}), ("do not exit",)
    ),
    "crashes-without-exits": Member(
        ONE_RARE_FAULT, hooked(ONLY_EXITS.format("exits[0]")), ("next to the opponent",)
    ),
    "illegal-without-exits": Member(
        ONE_RARE_FAULT,
        hooked(ONLY_EXITS.format("[*exits, opponent][0]")),
        ("next to the opponent",),
    ),
    "single-digits": Member(
        ONE_RARE_FAULT, variant("bot.c", {'K\\": %d': 'K\\": %1d'}), ("single digits",)
    ),
    "one-bad-status": Member(RIGHT, variant("bot.c", {"return 0;": "return 1;"}), ("status 1",)),
    "right-python": Member(RIGHT, variant("bot.py")),
    "right-c": Member(RIGHT, variant("bot.c")),
    "right-node": Member(RIGHT, variant("bot.js")),
    "right-java-reads-lines": Member(RIGHT, variant("Bot.java"), ("newline = true",)),
}


@pytest.mark.timeout(300)
def test_every_bot_lands_in_its_band(tmp_path):
    for program in ("bwrap", "gcc", "node", "javac"):
        require(program)
    for name, member in FAMILY.items():
        write_files(tmp_path / "class" / name, member.files)
    flags = ("--sandbox", "bwrap", "--start-time", 60, "--bank", 60, "--ack-time", 5, "--jobs", 4)
    rows = grade_family("arena", tmp_path, "[points]\nprotocol = 100", *flags)
    assert [
        miss
        for name, member in FAMILY.items()
        for miss in misses(rows[name], "protocol", member.band, member.says)
    ] == []
