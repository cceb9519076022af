"""Run both servers with built-in bots playing, and one page to watch them. Takes --help."""

import contextlib
import os
import subprocess
import sys

from environment import ROOT, prepare


def main() -> int:
    command = [prepare(development=False), str(ROOT / "scripts" / "both_servers.py"), *sys.argv[1:]]
    if os.name == "posix":
        os.execv(command[0], command)  # So that signals reach the servers themselves.
    with subprocess.Popen(command) as servers:
        while True:
            with contextlib.suppress(KeyboardInterrupt):  # The console tells the servers too.
                return servers.wait()


if __name__ == "__main__":
    sys.exit(main())
