"""The copy in which a submission is built: what goes into it, and what comes out.

All of this takes longer with a larger submission, so the launcher calls it in a thread.
"""

import contextlib
import itertools
import os
import re
import shutil
from pathlib import Path

from gamehall.launch.startup import LaunchError
from gamehall.lifecycle import stop_if_cancelled
from gamehall.submissions.additions import additions
from gamehall.submissions.builds import BINARY, BUILD_FOLDER
from gamehall.submissions.contents import open_files
from gamehall.submissions.dependencies import Dependencies, dependencies_of
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.files import File, Unusable, digest, write_out
from gamehall.submissions.portable import made_portable
from gamehall.submissions.recipe import Recipe
from gamehall.text import printable

_BY_PRODUCT = re.compile(r"(^|/)(CMakeFiles|deps|release/build)/|test|server|\.so", re.IGNORECASE)


def stage(entrant: Entrant, files: list[File] | None, folder: Path) -> list[Dependencies]:
    """Write the entrant's files, or `files`, to `folder`. Returns the libraries that they ask for.

    Raises `Unusable` for a fault of the submission, and `LaunchError` if it is no longer the one
    that the entrant's digest names.
    """
    if files is not None:
        return _write(files, entrant.recipe, folder)
    try:
        with open_files(entrant.parts) as sources:
            dependencies = _write(sources, entrant.recipe, folder)
            # This comes last, so that it also notices a change during the copying.
            _require_digest(entrant, digest(sources))
    except Unusable:
        require_unchanged(entrant)
        raise
    return dependencies


def require_unchanged(entrant: Entrant) -> None:
    """Raise `LaunchError` if its files have changed or gone since they were first read."""
    if entrant.digest:
        _require_digest(entrant, _present_digest(entrant))
    elif not all(os.path.lexists(source) for source, _ in entrant.parts):
        # Without a digest it could not be read at all, perhaps because it was gone even then.
        raise LaunchError(f"The files of {entrant.name} have gone.")


def _present_digest(entrant: Entrant) -> str | None:
    try:
        with open_files(entrant.parts) as files:
            return digest(files)
    except Unusable:
        return None


def _require_digest(entrant: Entrant, found: str | None) -> None:
    if entrant.digest and found != entrant.digest:
        raise LaunchError(
            f"The files of {entrant.name} have changed or gone since they were first read."
        )


def _write(files: list[File], recipe: Recipe, folder: Path) -> list[Dependencies]:
    portable = made_portable(files)
    write_out([*portable, *additions(portable, recipe)], folder)
    if recipe.build[:1] == ("javac",):
        _make_class_folder(recipe, folder)
    return dependencies_of(portable)


def _make_class_folder(recipe: Recipe, folder: Path) -> None:
    """Before Java 9, javac does not make the folder that `-d` names."""
    for flag, name in itertools.pairwise(recipe.build):
        classes = folder / recipe.folder / name
        if flag == "-d" and classes.resolve().is_relative_to(folder.resolve()):
            with contextlib.suppress(OSError):
                classes.mkdir(parents=True)


def move_in(fetched: Path, folder: Path) -> None:
    """Move `fetched` into `folder`, over whatever has its name there, which may be a link."""
    target = folder / fetched.name
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    target.unlink(missing_ok=True)
    fetched.rename(target)


def executables(folder: Path) -> dict[Path, int]:
    """The executable files below `folder`, with the time at which each was written."""
    found = {}
    for path in folder.rglob("*"):
        stop_if_cancelled()
        if not path.is_symlink() and path.is_file() and os.access(path, os.X_OK):
            found[path] = path.stat().st_mtime_ns
    return found


def adopt_output(folder: Path, before: dict[Path, int], hint: str) -> str | None:
    """Give our name to the one program that a build has made, or say why there is none.

    `before` is what `executables` found before the build. `hint` is a likely part of the name.
    """
    made = [path for path, written in executables(folder).items() if before.get(path) != written]
    hinted = [path for path in made if hint in path.name.lower() and path.parent.name != "deps"]
    if hint and hinted:
        made = hinted
    products = [
        path for path in made if not _BY_PRODUCT.search(path.relative_to(folder).as_posix())
    ]
    if products:
        made = products
    if len(made) != 1:
        names = printable(", ".join(sorted(path.name for path in made)), 200) or "no program"
        return f"The build made {names}. Add a bot.toml with `build` and `run`."
    made[0].replace(folder / BINARY)
    shutil.rmtree(folder / BUILD_FOLDER, ignore_errors=True)  # Or every start would copy it.
    return None
