"""A process that answers positions, a line each, until its input ends. `searchers` starts it."""

import json
import signal
import sys

from arena.bots.levels import make_strategy
from arena.rules.position import Position


def main(arguments: str) -> None:
    """`arguments` are those of `make_strategy`, as a JSON object."""
    # Ctrl-C reaches the whole process group, and a server still has matches to finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    strategy = make_strategy(**json.loads(arguments))
    for line in sys.stdin.buffer:
        size, me, opponent, excluded = json.loads(line)
        turn = strategy(Position.of(size, me=me, opponent=opponent, excluded=excluded))
        sys.stdout.buffer.write(json.dumps(turn, default=int).encode() + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
