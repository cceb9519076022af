"""The copy in which a submission is built: what goes into it, and what comes out."""

import contextlib
import itertools
import os
import re
import shutil
from pathlib import Path

from gamehall.submissions.additions import additions
from gamehall.submissions.builds import BINARY, BUILD_FOLDER
from gamehall.submissions.contents import open_files
from gamehall.submissions.dependencies import Dependencies, dependencies_of
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.files import File, write_out
from gamehall.submissions.portable import made_portable
from gamehall.text import printable

_BY_PRODUCT = re.compile(r"(^|/)(CMakeFiles|deps|release/build)/|test|server|\.so", re.IGNORECASE)


def stage(entrant: Entrant, files: list[File] | None, folder: Path) -> list[Dependencies]:
    recipe = entrant.recipe
    with open_files(entrant.parts) as own:
        portable = made_portable(files or own)
        write_out([*portable, *additions(portable, recipe)], folder)
        wanted = dependencies_of(portable)
    # Before Java 9, javac does not make the folder for its classes.
    for flag, name in itertools.pairwise(recipe.build if recipe.build[:1] == ("javac",) else ()):
        classes = folder / recipe.folder / name
        if flag == "-d" and classes.resolve().is_relative_to(folder.resolve()):
            with contextlib.suppress(OSError):
                classes.mkdir(parents=True)
    return wanted


def move_in(fetched: Path, folder: Path) -> None:
    """In place of whatever the submission has under that name, which may be a link."""
    if (target := folder / fetched.name).is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    target.unlink(missing_ok=True)
    fetched.rename(target)


def executables(folder: Path) -> dict[Path, int]:
    """With the time at which each was written."""
    plain = (path for path in folder.rglob("*") if not path.is_symlink() and path.is_file())
    return {path: path.stat().st_mtime_ns for path in plain if os.access(path, os.X_OK)}


def adopt_output(folder: Path, before: dict[Path, int], hint: str) -> str | None:
    """Give our name to the one program that a build has made, or say why there is none."""
    made = [path for path, time in executables(folder).items() if before.get(path) != time]
    made = [
        path for path in made if hint and hint in path.name.lower() and path.parent.name != "deps"
    ] or made
    made = [
        path for path in made if not _BY_PRODUCT.search(path.relative_to(folder).as_posix())
    ] or made
    if len(made) != 1:
        names = printable(", ".join(sorted(path.name for path in made)), 200) or "no program"
        return f"The build made {names}. Add a bot.toml with `build` and `run`."
    made[0].replace(folder / BINARY)
    shutil.rmtree(folder / BUILD_FOLDER, ignore_errors=True)  # Or every start would copy it.
    return None
