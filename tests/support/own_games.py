"""A tiny game of one's own whose rounds are often drawn, and bots for it."""

import textwrap

from gamehall.contest.settings import GradingPlaySettings
from gamehall.games.definition import Definition
from gamehall.games.exercise import own_exercise
from gamehall.games.settings import OwnMatchSettings, PipedLaunchSettings

# The die changes nothing, but a game with dice has no random opening. So whoever always bids 3
# never loses a round.
BIDS = '''\
from gamehall import Game


class Bids(Game):
    """Player 0 bids twice, and then player 1. The higher sum wins."""

    def start(self, random):
        return {"bids": [], "die": 0}

    def to_move(self, state):
        return len(state["bids"]) // 2

    def legal_moves(self, state):
        return ["1", "2", "3"]

    def play(self, state, move, random):
        return {"bids": [*state["bids"], int(move)], "die": random.randrange(10**6)}

    def outcome(self, state):
        if len(state["bids"]) < 4:
            return None
        lead = sum(state["bids"][:2]) - sum(state["bids"][2:])
        return 0.5 if lead == 0 else int(lead > 0)
'''
PATIENT = ("--bank", 60, "--start-time", 60, "--seed", 1, "--sandbox", "none")


def bids(methods=""):
    """The game's source, in which `methods` take the place of its own."""
    return BIDS + "\n" + textwrap.indent(textwrap.dedent(methods), "    ")


def bot(answer, before=""):
    """The source of a bot that answers each `turn` with the Python expression `answer`."""
    return f"""
import json, sys
{before}
for line in sys.stdin:
    turn = json.loads(line)  # It has the legal moves.
    print({answer}, flush=True)
"""


PERFECT, LOWEST, ILLEGAL = bot("3"), bot("1"), bot("9")


def exercise_of(source=BIDS, *, nodes=None, match=None, **limits):
    return own_exercise(
        Definition("bids.py", source),
        match or OwnMatchSettings(bank=60, seed=1),
        PipedLaunchSettings(**{"sandbox": "none", "start_time": 60} | limits),
        GradingPlaySettings(class_rounds=2, nodes=nodes),
    )
