"""Outlives a launcher that was killed, and removes the processes and files that it left.

Its input names each bot's process group as `+PID` and `-PID` lines, and ends with the launcher.
"""

import signal
import sys


def main(launcher_id: str, scratch: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A shutdown sends it to every process.
    groups: set[int] = set()
    for line in sys.stdin:
        if line.startswith("+"):
            groups.add(int(line[1:]))
        else:
            groups.discard(int(line[1:]))

    # These are imported only now, so that the helper stays small while the launcher lives.
    from pathlib import Path

    from gamehall.launch import processes, trees

    for group in groups:
        processes.kill_group(group)
    processes.kill_marked(launcher_id)
    trees.remove_tree(Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
