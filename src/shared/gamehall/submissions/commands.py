"""Commands as their authors type them, often on Windows, and as they run here."""

import re
import shlex
from collections.abc import Callable

from gamehall.system import WINDOWS

OWN_PYTHON = "{python}"  # Stands for the Python that runs Gamehall, on whichever machine.
_QUOTED = re.compile(r"""'[^']*'|"[^"$`]*\"""")
_NEEDS_SHELL = re.compile(r"[|&;<>()$`*?\n]|^\s*(\w+=|exec\s|cd\s)|(^|\s)~")
_WINDOWS_PATH = re.compile(r"[\w.-]+(?:\\{1,2}[\w.*-]+)+")
_LOST_BACKSLASH = re.compile(r"[\w.:]\\[\w.]|[\x08\x0c]")  # TOML makes the last two of \b and \f.
_CLASS_PATH = re.compile(r"""((?:-cp|-classpath|--class-path)\s+)("[^"]*"|'[^']*'|\S+)""")
_COMMAND_START = re.compile(r"(?:^|[|&;(\n])\s*(?:exec\s+|\w+=\S*\s+)*([\w+.-]+)(?![^\s|&;)])")

Command = tuple[str, ...]


def with_slashes(text: str, is_folder: Callable[[str], bool]) -> str:
    """`text` with / for the backslashes of each path that begins with a folder that exists."""

    def mended(found: re.Match[str]) -> str:
        parts = re.split(r"\\+", found[0])
        return "/".join(parts) if parts[0] in (".", "..") or is_folder(parts[0]) else found[0]

    return _WINDOWS_PATH.sub(mended, text)


def parse_command(line: str) -> Command:
    """The words of `line`, or a shell to run it if it needs one. Raises ValueError."""
    if "\0" in line:
        raise ValueError("it contains a NUL character")
    line = line.replace("\xa0", " ")  # As copied from a web page.
    if not WINDOWS:
        if _LOST_BACKSLASH.search(_QUOTED.sub("x", line)):
            raise ValueError("it has a backslash in a path that is not in the submission")
        line = _CLASS_PATH.sub(lambda found: found[1] + found[2].replace(";", ":"), line)
    words = [word.strip('"') if WINDOWS else word for word in shlex.split(line, posix=not WINDOWS)]
    if _NEEDS_SHELL.search(_QUOTED.sub("x", line.strip())):
        return ("cmd", "/c", line) if WINDOWS else ("/bin/sh", "-c", line)
    return tuple(words)


def is_shell(command: Command) -> bool:
    return command[:2] in (("/bin/sh", "-c"), ("cmd", "/c")) and len(command) == 3


def with_arguments(command: Command, arguments: Command) -> Command:
    if arguments and is_shell(command):
        return (command[0], command[1], f"{command[2].rstrip()} {shlex.join(arguments)}")
    return (*command, *arguments)


def programs_in(command: Command) -> list[str]:
    """Those that it starts itself."""
    if is_shell(command):
        return _COMMAND_START.findall(_QUOTED.sub("x", command[2]))
    return list(command[:1])


def command_text(command: Command) -> str:
    if is_shell(command):
        return command[2]
    return shlex.join("python" if word == OWN_PYTHON else word for word in command)
