"""A bot that plays legal moves at random. Improve choose_move; the rest talks to the referee."""

import json
import random
import sys


def choose_move(turn):
    """IMPROVE THIS FUNCTION. It returns one of the strings in turn["legal"].

    The position is turn["view"], and this bot is player turn["you"].
    To see something, use print(..., file=sys.stderr). Standard output is only for moves.
    """
    return random.choice(turn["legal"])


if __name__ == "__main__":
    for line in sys.stdin:
        print(choose_move(json.loads(line)), flush=True)
