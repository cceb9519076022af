"""Run both servers with built-in bots playing, and one page to watch them. Takes --help.

With --course, run a course site with a few bots on its ladder instead.
"""

import contextlib
import os
import subprocess
import sys

from environment import ROOT, prepare


def main() -> int:
    flags = [each for each in sys.argv[1:] if each != "--course"]
    script, extra = (
        ("small_course.py", "course") if "--course" in sys.argv else ("both_servers.py", "")
    )
    command = [prepare(development=False, extra=extra), str(ROOT / "scripts" / script), *flags]
    if os.name == "posix":
        os.execv(command[0], command)  # So that signals reach the servers themselves.
    with subprocess.Popen(command) as servers:
        while True:
            with contextlib.suppress(KeyboardInterrupt):  # The console tells the servers too.
                return servers.wait()


if __name__ == "__main__":
    sys.exit(main())
