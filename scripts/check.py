"""Run every check: ruff, mypy, the import rules and the tests. Arguments go to pytest.

Off Linux, the tests are those that are marked as portable.
"""

import os
import subprocess
import sys

from environment import ROOT, prepare, program


def _mypy(python: str, platform: str) -> list[str]:
    command = [python, "-m", "mypy", "--strict", "--platform", platform]
    command += ["--cache-dir", f".mypy_cache/{platform}"]
    if platform != "linux":
        command += ["--exclude", "^scripts/bench/"]  # The load benchmark is built on epoll.
    return command


def main() -> int:
    python = prepare(development=True)
    # Many tests wait for a clock or a process, so there is one more worker than there are cores.
    workers = str((os.cpu_count() or 1) + 1)
    checks = {
        "ruff": [python, "-m", "ruff", "check"],
        "formatting": [python, "-m", "ruff", "format", "--check"],
        "mypy for linux": _mypy(python, "linux"),
        "mypy for win32": _mypy(python, "win32"),
        "mypy for darwin": _mypy(python, "darwin"),
        "import rules": [program("lint-imports")],
        # The tests start our commands hundreds of times. Where Python is told to write no
        # bytecode, each start would compile them again.
        "bytecode": [python, "-m", "compileall", "-q", "-x", "starters", "src"],
        "tests": [python, "-m", "pytest", "-n", workers, "--dist", "worksteal", *sys.argv[1:]],
    }
    failed = []
    for name, command in checks.items():
        print(f"== {name}", flush=True)
        if subprocess.run(command, cwd=ROOT).returncode:
            failed.append(name)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
