"""Run every check: ruff, mypy, the import rules and the tests. Arguments go to pytest.

Off Linux, the tests are those that are marked as portable.
"""

import subprocess
import sys

from environment import ROOT, prepare, program


def main() -> int:
    python = prepare(development=True)
    checks = {
        "ruff": [python, "-m", "ruff", "check"],
        "formatting": [python, "-m", "ruff", "format", "--check"],
        **{
            f"mypy for {platform}": [
                *(python, "-m", "mypy", "--strict", "--platform", platform),
                *("--cache-dir", f".mypy_cache/{platform}"),
                # The load benchmark is built on epoll.
                *(() if platform == "linux" else ("--exclude", "^scripts/bench/")),
            ]
            for platform in ("linux", "win32", "darwin")
        },
        "import rules": [program("lint-imports")],
        "tests": [python, "-m", "pytest", "-n", "auto", "--dist", "worksteal", *sys.argv[1:]],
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
