"""The versions of this machine's toolchains, for students to compare with their own."""

import functools
import re
import subprocess
import zipfile
from pathlib import Path

from gamehall.launch.toolchains import find_program
from gamehall.submissions.languages import LANGUAGES

_ANSWER_TIME = 20.0
_QUESTIONS = {"go": "version", "javac": "-version"}  # Or else --version.


@functools.cache
def version_of(language: str) -> str | None:
    """`None` if it is not installed or does not say. This starts a process, the first time."""
    programs = LANGUAGES[language].programs
    program = find_program(programs[0]) if programs else None
    if program is None:
        return None
    try:
        if programs[0] == "kotlinc":
            answer = _kotlins_version(Path(program.path))
        else:
            answer = _ask(program.path, _QUESTIONS.get(programs[0], "--version"))
    except (OSError, subprocess.SubprocessError, zipfile.BadZipFile, KeyError):
        return None
    found = re.search(rb"\d+(\.\d+)+", answer)
    return None if found is None else found[0].decode()


def _ask(program: str, question: str) -> bytes:
    answer = subprocess.run(
        [program, question],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_ANSWER_TIME,
        check=True,
    )
    return answer.stdout + answer.stderr


def _kotlins_version(kotlinc: Path) -> bytes:
    """That compiler takes seconds to answer, and a page is waiting."""
    with zipfile.ZipFile(kotlinc.resolve().parents[1] / "lib" / "kotlin-compiler.jar") as jar:
        return jar.read("META-INF/MANIFEST.MF").partition(b"Implementation-Version:")[2]
