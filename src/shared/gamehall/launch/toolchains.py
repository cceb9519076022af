"""Finding a command's program, and what a sandbox must show for that program to work."""

import contextlib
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

from gamehall.submissions.commands import OWN_PYTHON, Command, programs_in
from gamehall.submissions.contents import open_files
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.files import Unusable
from gamehall.submissions.languages import LANGUAGES
from gamehall.submissions.recipe import Recipe
from gamehall.text import printable

COMPILERS = tuple(program for each in LANGUAGES.values() for program in each.programs)
_OTHER_TOOLS = """
    make cmake ninja mvn gradle ant kotlin kotlinc scala scalac sbt clang clang++
    mono mcs npm npx tsc deno bun pypy pypy3 uv ruby php perl lua luajit ghc runghc stack
    cabal ocaml swift swiftc Rscript julia dart elixir erl racket sbcl swipl fpc zig nim bash
"""
# What a script or a Makefile may call. If one is missing, that is the machine's fault.
USUAL_PROGRAMS = (*COMPILERS, *_OTHER_TOOLS.split())
_VERSIONED = re.compile(r"(python|pypy|gcc|g\+\+|clang|clang\+\+|node|lua|php|ruby)-?[\d.]+")
_PYTHON = re.compile(r"(python|pypy)[\d.]*(\.exe)?")
_QUESTION = (
    "import sys, json; print(json.dumps([sys.executable, sys.prefix, sys.base_prefix, *sys.path]))"
)
_FOREIGN = [
    ("win32", "Windows", b"MZ"),
    ("darwin", "macOS", b"\xcf\xfa\xed\xfe"),
    ("linux", "Linux", b"\x7fELF"),
]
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
    word = word if sys.platform == "win32" else word.removesuffix(".exe")
    path = shutil.which(word, path=folders)
    # Few machines have all three names, and on Windows two of them only advertise the Store.
    if word in ("python", "python3", "py") and (path is None or not _ask_python(path)):
        path = sys.executable
    return None if path is None else _program(path)


def programs_of(recipe: Recipe) -> list[str]:
    """Those that its commands name without a path."""
    words = [word for command in (recipe.build, recipe.run) for word in programs_in(command)]
    words += LANGUAGES[recipe.language].programs[:1] if recipe.names_its_output else ()
    return [word.removesuffix(".exe") for word in words if Path(word).name == word]


def is_toolchain(word: str) -> bool:
    return word in USUAL_PROGRAMS or bool(_VERSIONED.fullmatch(word))


def missing_toolchains(recipe: Recipe) -> list[str]:
    return [word for word in programs_of(recipe) if is_toolchain(word) and not find_program(word)]


def usable_recipe(recipe: Recipe) -> Recipe:
    return recipe.fallback if recipe.fallback and missing_toolchains(recipe) else recipe


def unknown_program(entrant: Entrant) -> str | None:
    """Why its first command cannot start, as far as that can be told without building."""
    word = (entrant.recipe.build or entrant.recipe.run or ("./",))[0]
    if Path(word).name != word or is_toolchain(word) or find_program(word):
        return None
    with contextlib.suppress(Unusable), open_files(entrant.parts) as files:
        if any(file.path.name == word for file in files):
            return None
    return no_such_program(word)


def resolved(command: Command, folder: Path, untrusted: Collection[Path]) -> Command:
    """With the path of its program. Raises `Unusable`. `folder` is where it will run."""
    word, *rest = command
    if (program := find_program(word, untrusted)) is not None:
        # `py -3` is how Windows chooses among its Pythons.
        chooses = word.removesuffix(".exe") == "py" and rest[:1] and rest[0].startswith("-3")
        return (program.path, *rest[bool(chooses) :])
    # Windows finds a program in the current folder, and its compilers add .exe.
    own = [each for each in (word.removesuffix(".exe"), word) if os.path.isfile(folder / each)]  # noqa: PTH113
    if own and not Path(word).is_absolute():
        own.sort(key=lambda each: sys.platform != "win32" and each.endswith(".exe"))
        _require_native(folder / own[0])
        return (own[0] if "/" in own[0] else f"./{own[0]}", *rest)
    if word and Path(word).name != word:
        return command
    raise Unusable(no_such_program(word))


def _require_native(program: Path) -> None:
    with contextlib.suppress(OSError), program.open("rb") as file:
        start = file.read(4)
        for system, name, magic in _FOREIGN:
            if start.startswith(magic) and sys.platform != system:
                raise Unusable(
                    f"{printable(program.name)} was compiled for {name}, and this machine is "
                    "none. Hand in the source, with a build command if it needs one."
                )


def no_such_program(word: str) -> str:
    name, close = printable(word, 80), difflib.get_close_matches(word[:80], COMPILERS[1:], n=1)
    cure = f"Did you mean '{close[0]}'?" if close else "Nor is there such a file in its folder."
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
    if program.parent.name.lstrip(".") == program.name:  # As in ~/.dotnet/dotnet.
        return [program.parent]
    if program.parent.name not in ("bin", "shims"):
        return [program]
    prefix = program.parents[1]
    rustup = [prefix.with_name(".rustup")] if prefix.name == ".cargo" else []
    return _without_private_data(prefix) + rustup


def _without_private_data(prefix: Path) -> list[Path]:
    if prefix.name in _HOLD_PRIVATE_DATA or Path.home().is_relative_to(prefix):
        return [prefix / "bin", prefix / "lib"]
    return [prefix]


@functools.cache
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
