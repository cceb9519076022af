"""The versions of this machine's toolchains, for students to compare with their own."""

import functools
import re
import subprocess

from gamehall.launch.toolchains import find_program
from gamehall.submissions.languages import LANGUAGES

_ANSWER_TIME = 20.0
_QUESTIONS = {"go": "version", "javac": "-version", "kotlinc": "-version"}  # Or else --version.


@functools.cache
def version_of(language: str) -> str | None:
    """`None` if it is not installed or does not say. This starts a process, the first time."""
    programs = LANGUAGES[language].programs
    program = find_program(programs[0]) if programs else None
    if program is None:
        return None
    try:
        answer = subprocess.run(
            [program.path, _QUESTIONS.get(programs[0], "--version")],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ANSWER_TIME,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(rb"\d+(\.\d+)+", answer.stdout + answer.stderr)
    return None if found is None else found[0].decode()
