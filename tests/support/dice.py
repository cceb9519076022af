"""Rounds that are decided by dice. It imports no Gamehall, so that any release can use it.

A simulated bot's source is one line with its strength, such as `# 900`.
"""

import random
import time
import zipfile
from pathlib import Path

import trio

LEVELS = {"random": 0, "greedy": 800, "search": 1600, "strong": 2050}
_QUIET_TIME = 8  # Seconds without a match, after which a worker has nothing more to play.


def chance_of(lead):
    return 1 / (1 + 10 ** (-lead / 400))


def strength_of(entrant):
    """A level has its name instead."""
    if entrant.level is not None:
        return entrant.level
    path = Path(entrant.parts[0][0])
    source = zipfile.Path(path, "bot.py") if path.suffix == ".zip" else path
    return int(source.read_text().split()[1])


def winners_of(sides, seed):
    """Of a pair of rounds."""
    first, second = (LEVELS.get(each, each) for each in sides)
    dice = random.Random(f"{sides} {seed}")
    return [1 if dice.random() < chance_of(first - second) else 2 for _ in range(2)]


def students_rounds(played):
    """A round between two students' bots asks turns of both, and so counts twice."""
    return sum(2 for sides in played for side in sides if side not in LEVELS)


def settings_text(deadline, more=""):
    moment = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(deadline))
    return f"[assignments.arena]\ndeadline = {moment}\n{more}"


async def until_nothing_is_played(played):
    before = None
    while before != len(played):
        before = len(played)
        await trio.sleep(_QUIET_TIME)
