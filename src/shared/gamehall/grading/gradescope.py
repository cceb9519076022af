"""An autograder for Gradescope. Run as a module, this turns `grade --json` into its results."""

import importlib.metadata
import importlib.util
import json
import shlex
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from gamehall.outputs import replacing

_SETUP = """#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
apt-get install -qq -y --no-install-recommends python3-venv g++ make cmake default-jdk-headless \\
    nodejs libarchive-tools
python=python3
if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    apt-get install -qq -y python3.11-venv
    python=python3.11
fi
"$python" -m venv venv
venv/bin/pip install --quiet -r requirements.txt
"""
_RUN = """#!/usr/bin/env bash
set -uo pipefail
top=$(cd "$(dirname "$0")" && pwd)
[ -d "$top/source" ] || top=$(dirname "$top")
export PATH="$top/source/venv/bin:$PATH" PYTHONPATH="$top/source/lib"
mkdir -p "$top/results"
rubric="$top/source/rubric.toml"
grades=$(python3 -P -m {command} "$top/submission" --single --json --rubric "$rubric") || exit
python3 -P -m gamehall.grading.gradescope <<<"$grades" >"$top/results/results.json"
"""


def write_autograder(
    path: Path, game: str, rubric: str, flags: Sequence[str], extras: Sequence[str]
) -> None:
    """It holds this very Gamehall, which no registry has."""
    distribution = importlib.metadata.distribution("gamehall")
    wanted = [Requirement(line) for line in distribution.requires or ()]
    needed = [
        each
        for each in wanted
        if not each.marker
        or any(each.marker.evaluate({"extra": e, "sys_platform": "linux"}) for e in extras)
    ]
    texts = {
        "setup.sh": _SETUP,
        "run_autograder": _RUN.replace("{command}", shlex.join([game, "grade", *flags])),
        "rubric.toml": rubric,
        "requirements.txt": "".join(f"{each.name}{each.specifier}\n" for each in needed),
        f"lib/gamehall-{distribution.version}.dist-info/METADATA": distribution.read_text(
            "METADATA"
        )
        or "",
    }
    with (
        replacing(path) as unfinished,
        zipfile.ZipFile(unfinished, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, text in texts.items():
            (entry := zipfile.ZipInfo(name)).external_attr = (
                0o100755 if text.startswith("#!") else 0o100644
            ) << 16
            entry.create_system = 3  # Unix, also when this runs on Windows, or the mode is ignored.
            archive.writestr(entry, text)
        for package in ("gamehall", game):
            folder = Path(str(importlib.import_module(package).__file__)).parent
            for file in sorted(folder.rglob("*")):
                if file.is_file() and "__pycache__" not in file.parts:
                    archive.write(file, f"lib/{file.relative_to(folder.parent).as_posix()}")


def results(graded: dict[str, Any]) -> dict[str, object]:
    tests = [
        {
            "name": part["title"],
            "score": part["points"],
            "max_score": part["worth"],
            "output": part["text"],
        }
        for part in graded["parts"]
    ]
    return {
        "score": graded["total"] or 0,
        "output": graded["note"] or graded["first_fix"],
        "tests": tests,
    }


if __name__ == "__main__":
    print(json.dumps(results(json.load(sys.stdin))))
