"""Finding a command's program, and what a sandbox must show for that program to work."""

import difflib
import functools
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from gamehall.submissions.recipe import OWN_PYTHON, Recipe
from gamehall.text import printable

# What a shell line, a script or a Makefile is likely to call.
USUAL_PROGRAMS = ("python3", "python", "node", "java", "javac", "gcc", "g++", "cc", "c++", "make")
_PYTHON = re.compile(r"(python|pypy)[\d.]*(\.exe)?")
_QUESTION = (
    "import sys, json; print(json.dumps([sys.executable, sys.prefix, sys.base_prefix, *sys.path]))"
)
_ANSWER_TIME = 60.0
_HOLD_PRIVATE_DATA = (".local", ".cargo")  # Beside their programs, as the home folder does.


class Installed(NamedTuple):
    path: str
    needs: frozenset[Path]


def find_program(word: str, untrusted: Collection[Path] = ()) -> Installed | None:
    """The installed program that `word` names. A relative path is the bot's own, and not found."""
    if word == OWN_PYTHON:
        return _program(sys.executable)
    if Path(word).name != word or word.startswith("."):
        return _program(word) if _is_installed(word, untrusted) else None
    folders = os.pathsep.join(each for each in os.get_exec_path() if Path(each).is_absolute())
    path = shutil.which(word, path=folders)
    if path is None and word in ("python", "python3", "py"):  # Few machines have all three names.
        path = sys.executable
    return None if path is None else _program(path)


def missing_programs(recipe: Recipe) -> list[str]:
    """Those that its commands name without a path, and that this machine does not have."""
    words = (command[0] for command in (recipe.build, recipe.run) if command)
    return [word for word in words if Path(word).name == word and find_program(word) is None]


def no_such_program(word: str) -> str:
    name, close = printable(word, 80), difflib.get_close_matches(word[:80], USUAL_PROGRAMS, n=1)
    cure = f"Did you mean '{close[0]}'?" if close else f"For a file of its own, write './{name}'."
    return f"There is no program '{name}' on this machine. {cure}"


def _is_installed(word: str, untrusted: Collection[Path]) -> bool:
    """A student may have written `word`, and a Python that is found runs outside the sandbox."""
    path = Path(word)
    if not path.is_absolute() or ".." in path.parts or shutil.which(word) is None:
        return False
    if str(path.parent) in (*os.get_exec_path(), str(Path(sys.executable).parent)):
        return True
    places = (path, path.parent.resolve(), path.resolve())
    if path.parts[1] in ("proc", "dev") or any(
        place.is_relative_to(folder) for place in places for folder in untrusted
    ):
        return False
    return bool(_PYTHON.fullmatch(path.name)) or path.name in USUAL_PROGRAMS or _in_venv(path)


def _in_venv(program: Path) -> bool:
    return (program.parent.parent / "pyvenv.cfg").exists()


@functools.cache
def _program(path: str) -> Installed:
    needs = {*_installation(Path(path)), *_installation(Path(path).resolve())}
    if _PYTHON.fullmatch(Path(path).name) and (places := _ask_python(path)):
        path = places[0]  # Past a version manager's shim, which is slower than many a bot.
        needs.add(Path(path).resolve())
        needs.update(part for place in places[1:3] for part in _without_private_data(Path(place)))
        needs.update(Path(place) for place in places[3:] if Path(place).is_absolute())
    elif _in_venv(Path(path)) and not _PYTHON.fullmatch(Path(path).name):
        needs |= _program(str(Path(path).with_name("python"))).needs
    return Installed(path, frozenset(need for need in needs if need.exists()))


def _installation(program: Path) -> list[Path]:
    if program.parent.name not in ("bin", "shims"):
        return [program]
    prefix = program.parents[1]
    rustup = [prefix.with_name(".rustup")] if prefix.name == ".cargo" else []
    return _without_private_data(prefix) + rustup


def _without_private_data(prefix: Path) -> list[Path]:
    if prefix.name in _HOLD_PRIVATE_DATA or Path.home().is_relative_to(prefix):
        return [prefix / "bin", prefix / "lib"]
    return [prefix]


def _ask_python(path: str) -> list[str]:
    """Its executable, its two prefixes, and where it looks for modules."""
    try:
        answer = subprocess.run(
            [path, "-c", _QUESTION],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ANSWER_TIME,
            check=True,
            cwd=Path(path).anchor,  # A student's `json.py` in the current folder must not run.
        )
        return [str(place) for place in json.loads(answer.stdout.splitlines()[-1])]
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return []
