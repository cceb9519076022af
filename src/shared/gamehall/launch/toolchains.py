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
_PRINT_PYTHONS_PATHS = (
    "import sys, json; print(json.dumps([sys.executable, sys.prefix, sys.base_prefix, *sys.path]))"
)
# Each system, and the bytes with which its programs begin.
_PROGRAM_FORMATS = [
    ("win32", "Windows", b"MZ"),
    ("darwin", "macOS", b"\xcf\xfa\xed\xfe"),
    ("linux", "Linux", b"\x7fELF"),
]
_ANSWER_TIME = 60.0
# These folders hold private data beside their programs, as the home folder does.
_HOLD_PRIVATE_DATA = (".local", ".cargo")


class Installed(NamedTuple):
    path: str
    needs: frozenset[Path]  # What a sandbox must show for it to work.


class _PythonPaths(NamedTuple):
    executable: str
    prefixes: list[str]
    module_folders: list[str]


def find_program(word: str, untrusted: Collection[Path] = ()) -> Installed | None:
    """The installed program that `word` names. A relative path is the bot's own, and not found."""
    if word == OWN_PYTHON:
        return _program(sys.executable)
    if Path(word).name != word or word.startswith("."):
        return _program(word) if _is_installed(word, untrusted) else None
    folders = os.pathsep.join(each for each in os.get_exec_path() if Path(each).is_absolute())
    if sys.platform != "win32":
        word = word.removesuffix(".exe")
    path = shutil.which(word, path=folders)
    # Few machines have all three names, and on Windows two of them only advertise the Store.
    if word in ("python", "python3", "py") and (path is None or _ask_python(path) is None):
        path = sys.executable
    return None if path is None else _program(path)


def programs_of(recipe: Recipe) -> list[str]:
    """The programs that its commands name without a path."""
    words = [word for command in (recipe.build, recipe.run) for word in programs_in(command)]
    if recipe.names_its_output:  # Its build tool calls the language's compiler.
        words += LANGUAGES[recipe.language].programs[:1]
    return [word.removesuffix(".exe") for word in words if Path(word).name == word]


def is_toolchain(word: str) -> bool:
    return word in USUAL_PROGRAMS or bool(_VERSIONED.fullmatch(word))


def missing_toolchains(recipe: Recipe) -> list[str]:
    return [word for word in programs_of(recipe) if is_toolchain(word) and not find_program(word)]


def usable_recipe(recipe: Recipe) -> Recipe:
    if recipe.fallback is not None and missing_toolchains(recipe):
        return recipe.fallback
    return recipe


def unknown_program(entrant: Entrant) -> str | None:
    """Why its first command cannot start, as far as that can be told without building."""
    command = entrant.recipe.build or entrant.recipe.run
    if not command:
        return None
    word = command[0]
    if Path(word).name != word or is_toolchain(word) or find_program(word):
        return None
    with contextlib.suppress(Unusable), open_files(entrant.parts) as files:
        if any(file.path.name == word for file in files):
            return None
    return no_such_program(word)


def resolved(command: Command, folder: Path, untrusted: Collection[Path]) -> Command:
    """`command` with the path of its program. `folder` is where it will run. Raises `Unusable`."""
    word, *arguments = command
    program = find_program(word, untrusted)
    if program is not None:
        # `py -3` is how Windows chooses among its Pythons, and we have chosen already.
        if word.removesuffix(".exe") == "py" and arguments and arguments[0].startswith("-3"):
            arguments = arguments[1:]
        return (program.path, *arguments)
    if not Path(word).is_absolute():
        # Windows finds a program in the current folder, and its compilers add .exe.
        for name in (word.removesuffix(".exe"), word):
            if os.path.isfile(folder / name):  # noqa: PTH113 - Path.is_file raises for a long name.
                _require_native(folder / name)
                return (name if "/" in name else f"./{name}", *arguments)
    if word and Path(word).name != word:
        return command
    raise Unusable(no_such_program(word))


def _require_native(program: Path) -> None:
    with contextlib.suppress(OSError), program.open("rb") as file:
        start = file.read(4)
        for system, name, magic in _PROGRAM_FORMATS:
            if start.startswith(magic) and sys.platform != system:
                raise Unusable(
                    f"{printable(program.name)} was compiled for {name}, and this machine is "
                    "none. Hand in the source, with a build command if it needs one."
                )


def no_such_program(word: str) -> str:
    name = printable(word, 80)
    close = difflib.get_close_matches(word[:80], COMPILERS[1:], n=1)
    cure = f"Did you mean '{close[0]}'?" if close else "Nor is there such a file in its folder."
    return f"There is no program '{name}' on this machine. {cure}"


def _is_installed(word: str, untrusted: Collection[Path]) -> bool:
    """Whether the path `word` names a toolchain of this machine.

    A student may have written it, and a Python that is found is run outside the sandbox to ask for
    its folders. So nothing counts that lies among the students' files.
    """
    path = Path(word)
    if not path.is_absolute() or ".." in path.parts or shutil.which(word) is None:
        return False
    if str(path.parent) in (*os.get_exec_path(), str(Path(sys.executable).parent)):
        return True
    if path.parts[1] in ("proc", "dev"):  # Links there can lead to any file.
        return False
    for place in (path, path.parent.resolve(), path.resolve()):
        if any(place.is_relative_to(folder) for folder in untrusted):
            return False
    return bool(_PYTHON.fullmatch(path.name)) or path.name in USUAL_PROGRAMS or _in_venv(path)


def _in_venv(program: Path) -> bool:
    return (program.parent.parent / "pyvenv.cfg").exists()


@functools.cache
def _program(path: str) -> Installed:
    needs = {*_installation(Path(path)), *_installation(Path(path).resolve())}
    if _PYTHON.fullmatch(Path(path).name):
        python = _ask_python(path)
        if python is not None:
            # This skips a version manager's shim, which is slower than many a bot.
            path = python.executable
            needs.add(Path(path).resolve())
            for prefix in python.prefixes:
                needs.update(_without_private_data(Path(prefix)))
            needs.update(Path(each) for each in python.module_folders if Path(each).is_absolute())
    elif _in_venv(Path(path)):  # A script there needs the Python beside it.
        needs |= _program(str(Path(path).with_name("python"))).needs
    return Installed(path, frozenset(need for need in needs if need.exists()))


def _installation(program: Path) -> list[Path]:
    """The folders that were probably installed together with `program`."""
    if program.parent.name.lstrip(".") == program.name:  # As in ~/.dotnet/dotnet.
        return [program.parent]
    if program.parent.name not in ("bin", "shims"):
        return [program]
    prefix = program.parents[1]
    folders = _without_private_data(prefix)
    if prefix.name == ".cargo":  # Its programs only pass the work on to those in ~/.rustup.
        folders.append(prefix.with_name(".rustup"))
    return folders


def _without_private_data(prefix: Path) -> list[Path]:
    if prefix.name in _HOLD_PRIVATE_DATA or Path.home().is_relative_to(prefix):
        return [prefix / "bin", prefix / "lib"]
    return [prefix]


@functools.cache
def _ask_python(path: str) -> _PythonPaths | None:
    """`None` if `path` does not answer as a Python does."""
    try:
        answer = subprocess.run(
            [path, "-c", _PRINT_PYTHONS_PATHS],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ANSWER_TIME,
            check=True,
            cwd=Path(path).anchor,  # A student's `json.py` in the current folder must not run.
        )
        executable, prefix, base_prefix, *folders = json.loads(answer.stdout.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return None
    return _PythonPaths(executable, [prefix, base_prefix], folders)
