"""A process that answers the server's positions, a line each, until its input ends."""

import json
import signal
import sys
from typing import cast

from arena.bots.levels import Level, make_strategy
from arena.rules import Position


def main(level: str, think: str) -> None:
    # Ctrl-C reaches the whole process group, and the server still has matches to finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    strategy = make_strategy(cast(Level, level), think=float(think))
    for line in sys.stdin.buffer:
        size, me, opponent, excluded = json.loads(line)
        turn = strategy(Position.of(size, me=me, opponent=opponent, excluded=excluded))
        sys.stdout.buffer.write(json.dumps(turn, default=int).encode())
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
