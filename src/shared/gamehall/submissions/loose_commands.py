"""What a roster's row without a folder brings along: the files that its command names.

A named file brings its whole folder, unless that folder is the roster's or also holds another
row's files. So a bot finds its own modules, and still sees no other submission.
"""

import os
import shlex
from pathlib import Path

from gamehall.submissions.commands import Command, is_shell
from gamehall.submissions.files import Part


def gather(
    commands: list[Command], folders: list[Path | None], base: Path
) -> list[tuple[Command, tuple[Part, ...]]]:
    """For each row, the command that runs in its copy, and what that copy is made of."""
    named = [
        _named_paths(command, base) if folder is None else {"": folder}
        for command, folder in zip(commands, folders, strict=True)
    ]
    everything = {path for paths in named for path in paths.values()}
    return [
        _bring(command, paths, {base, *everything - {*paths.values()}}, base)
        for command, paths in zip(commands, named, strict=True)
    ]


def _named_paths(command: Command, base: Path) -> dict[str, Path]:
    words = shlex.split(command[2]) if is_shell(command) else command
    paths: dict[str, Path] = {}
    for word in filter(None, words):
        path = Path(os.path.normpath(base / word))
        exists = os.path.exists(path)  # noqa: PTH110 - unlike Path's, it takes any text.
        # After the program, an absolute path means that very place, as for a log.
        argument = paths and Path(word).is_absolute()
        if exists and not (argument or base.is_relative_to(path) or _is_installed(path)):
            paths[word] = path
    return paths


def _is_installed(path: Path) -> bool:
    """An interpreter belongs to the machine, and a device to nobody."""
    if not (path.is_file() or path.is_dir()):
        return True
    on_path = str(path.parent) in os.get_exec_path()
    installed = (path.parents[1] / "lib").is_dir() if path.parent.name == "bin" else False
    return on_path or ((path.parent.name in ("shims", "Scripts") or installed) and path.is_file())


def _bring(
    command: Command, paths: dict[str, Path], foreign: set[Path], base: Path
) -> tuple[Command, tuple[Part, ...]]:
    parts: dict[Path, str] = {}
    moved: dict[str, str] = {}
    for word, path in paths.items():
        shared = any(other.is_relative_to(path.parent) for other in foreign | {Path.home()})
        source = path if path.is_dir() or shared or not _is_private(path.parent) else path.parent
        inside = source.is_relative_to(base)
        place = source.relative_to(base) if inside else Path(*source.parts[1:])
        parts[source] = place.as_posix()
        if Path(word).is_absolute() or not inside:
            moved[word] = "./" + (place / path.relative_to(source)).as_posix()
    if is_shell(command):
        line = command[2]
        for word, copy in moved.items():
            line = line.replace(word, copy)
        run = (*command[:2], line)
    else:
        run = tuple(moved.get(word, word) for word in command)
    return run, tuple((str(source), place) for source, place in parts.items())


def _is_private(folder: Path) -> bool:
    """Not `/tmp`, `/opt` or the like."""
    return len(folder.parts) > 2
