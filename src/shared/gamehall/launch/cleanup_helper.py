"""Outlives a launcher that was killed, and removes the processes and files that it left.

Its input names each bot's process group as `+PID` and `-PID` lines, and ends with the launcher.
"""

import signal
import sys


def main(run: str, folder: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A shutdown sends it to every process.
    groups: set[int] = set()
    for line in sys.stdin:
        (groups.add if line.startswith("+") else groups.discard)(int(line[1:]))

    from pathlib import Path

    from gamehall.launch import processes, trees

    for group in groups:
        processes.kill_group(group)
    processes.kill_marked(run)
    trees.remove_tree(Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
