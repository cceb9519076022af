"""Finding the bots: in a folder of submissions, in a roster, or one at a time.

What is wrong with one submission becomes that entrant's `problem`. What is wrong with the
organiser's own input raises `GamehallError`.
"""

import os
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from gamehall.errors import GamehallError, os_reason
from gamehall.submissions import roster
from gamehall.submissions.commands import (
    OWN_PYTHON,
    Command,
    command_text,
    parse_command,
    with_slashes,
)
from gamehall.submissions.files import Part, Unusable, digest, open_files
from gamehall.submissions.languages import BY_SUFFIX
from gamehall.submissions.loose_commands import gather
from gamehall.submissions.portable import made_portable
from gamehall.submissions.recipe import Recipe, find_bot_toml, read_bot_toml
from gamehall.submissions.recognition import recognise
from gamehall.submissions.sources import text_of
from gamehall.text import printable

MAX_NAME = 80
_PROJECT_FOLDERS = {"src", "bin", "lib", "out", "build", "target", "include", "test", "tests"}
INTERPRETERS = {".py": OWN_PYTHON, ".js": "node", ".mjs": "node", ".java": "java"}
_PAPERS = (".txt", ".md", ".pdf", ".html", ".doc", ".docx", ".odt")
_LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")


class Entrant(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    submission: str = ""  # The name of its folder or zip file, in a folder of bots.
    recipe: Recipe = Recipe()
    parts: tuple[Part, ...] = ()  # What its copy is made of.
    digest: str = ""  # Of those files.
    problem: str | None = None  # Why it cannot be built or run at all.
    level: str | None = None  # Of a built-in bot.
    in_place: str | None = None  # The folder of a bare command, which runs without a copy.

    def renamed(self, name: str) -> "Entrant":
        """`name` is clean already. Cutting it again could take off what tells it apart."""
        return msgspec.structs.replace(self, name=name)


class Field(NamedTuple):
    entrants: list[Entrant]  # In order of name from a folder, in a roster's own order.
    remarks: list[str]


def find_entrants(bots: Path, *, skip: Collection[Path] = ()) -> Field:
    """The class in `bots`: a folder with a subfolder or zip file for each bot, or a roster."""
    try:
        field = _from_folder(bots, skip) if bots.is_dir() else _from_roster(bots)
    except OSError as error:
        raise GamehallError(
            f"Cannot read {printable(str(bots))}: {os_reason(error)}. "
            "Give a folder of bots or a roster CSV."
        ) from None
    if not field.entrants:
        raise GamehallError(
            f"There are no bots in {printable(str(bots))}. A folder needs a subfolder or zip file "
            "for each bot, and a roster a row."
        )
    return field


def is_class(path: Path, keyword: str) -> bool:
    """Whether `path` is for `find_entrants`. Whatever speaks the protocol has `keyword` in it."""
    if not path.is_dir():
        return not _is_zip(path)
    children = list(_children(path))
    bots = [child for child in children if child.is_dir() or _is_zip(child)]
    if ({"bot.toml"} | _PROJECT_FOLDERS) & {child.name for child in children}:
        return False
    if any(child.suffix in BY_SUFFIX for child in children):  # A bot's main file, or a stray one.
        bots = [bot for bot in bots if _speaks_the_protocol(bot, keyword)]
    return len(bots) > 1


def _speaks_the_protocol(path: Path, keyword: str) -> bool:
    try:
        with open_files([(str(_unwrapped(path)), "")]) as files:
            sources = (file for file in files if file.path.suffix in BY_SUFFIX)
            return bool(find_bot_toml(files)) or any(keyword in text_of(file) for file in sources)
    except Unusable:
        return False


def entrant_at(path: Path, *, name: str | None = None, run: Command = ()) -> Entrant:
    """The bot in one folder or zip file. `name` and `run` override what it says itself."""
    path = path.resolve()
    return _examined(name, _own_name(path), ((str(_unwrapped(path)), ""),), run)


def entrant_for_file(path: Path) -> Entrant:
    """A program, or a script that its interpreter runs, in the current folder."""
    interpreter = [INTERPRETERS[path.suffix]] if path.suffix in INTERPRETERS else []
    return entrant_for_command([*interpreter, str(path.absolute())], name=str(path))


def entrant_for_command(words: Sequence[str], *, name: str | None = None) -> Entrant:
    """A command that runs in the current folder, as it would from a shell."""
    run = tuple(words)
    name = clean_name(name or command_text(run))
    return Entrant(name=name, recipe=Recipe(run=run), in_place=str(Path.cwd()))


def built_in(level: str) -> Entrant:
    return Entrant(name=level, level=level)


def clean_name(name: str) -> str:
    return printable(unicodedata.normalize("NFC", " ".join(name.split()))[:MAX_NAME])


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def _own_name(path: Path) -> str:
    return clean_name(path.stem if _is_zip(path) else path.name) or "bot"


def _children(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if not path.name.startswith(".") and path.name not in _LITTER:
            yield path


def _unwrapped(path: Path) -> Path:
    """Course platforms put each student's zip file into a folder, perhaps with a comment."""
    try:
        (only,) = (child for child in _children(path) if child.suffix.lower() not in _PAPERS)
    except (OSError, ValueError):
        return path
    return only if _is_zip(only) and not only.is_symlink() else path


def _examined(name: str | None, fallback: str, parts: tuple[Part, ...], run: Command) -> Entrant:
    recipe, problem, fingerprint = Recipe(run=run), None, ""
    try:
        with open_files(parts) as files:
            fingerprint = digest(files)
            toml = find_bot_toml(files := made_portable(files))
            if toml is not None and not (run and len(toml.path.parts) > 1):
                recipe = read_bot_toml(toml, files, run)
            if not recipe.run:
                found = recognise(files)
                recipe = msgspec.structs.replace(found, name=recipe.name, newline=recipe.newline)
    except Unusable as error:
        problem = str(error)
    name = clean_name(name or recipe.name) or fallback
    return Entrant(name=name, recipe=recipe, parts=parts, digest=fingerprint, problem=problem)


def _from_folder(folder: Path, skip: Collection[Path]) -> Field:
    skipped = {path.resolve() for path in skip}
    children = [child for child in _children(folder) if child.resolve() not in skipped]
    paths = [child for child in children if child.is_dir() or _is_zip(child)]
    remarks = [
        f"{printable(child.name)} is left out: it is neither a folder nor a zip file."
        for child in children
        if child not in paths
    ]
    entrants = [
        _examined(None, _own_name(path), ((str(_unwrapped(path.resolve())), ""),), ())
        for path in paths
    ]
    entrants = _told_apart(entrants, paths)
    return Field(sorted(entrants, key=lambda each: (each.name.casefold(), each.name)), remarks)


def _told_apart(entrants: list[Entrant], paths: list[Path]) -> list[Entrant]:
    """Students who keep a starter's name must not stop the event: such bots go by file name."""
    names = [entrant.name for entrant in entrants]
    for _ in entrants:  # A file name can in turn be a name that another bot chose.
        counts = Counter(names)
        if len(counts) == len(names):
            break
        names = [
            name if counts[name] == 1 else _other_name(name, path)
            for name, path in zip(names, paths, strict=True)
        ]
    counts = Counter(names)  # Even file names can be equal, once they are cleaned and cut.
    names = [name if counts[name] == 1 else f"{name} ({n})" for n, name in enumerate(names, 1)]
    return [
        msgspec.structs.replace(entrant, name=name, submission=printable(path.name))
        for entrant, name, path in zip(entrants, names, paths, strict=True)
    ]


def _other_name(taken: str, path: Path) -> str:
    own, whole = _own_name(path), clean_name(path.name)
    return whole if taken in (own, whole) else own


def _from_roster(path: Path) -> Field:
    with path.open("rb") as file:
        data = file.read(roster.MAX_SIZE + 1)
    try:
        if _is_zip(path):
            raise ValueError("it is a zip file. Unpack it, and give the folder with the bots.")
        rows, remarks = roster.parse_roster(data)
        _require_distinct(rows)
        entrants = list(_listed(rows, path.resolve().parent))
    except ValueError as error:
        raise GamehallError(printable(f"Roster {path}: {error}")) from None
    return Field(entrants, [printable(f"{path.name}: {remark}") for remark in remarks])


def _require_distinct(rows: list[roster.Row]) -> None:
    lines: dict[str, int] = {}
    for row in rows:
        if (first := lines.setdefault(clean_name(row.name), row.line)) != row.line:
            raise ValueError(f"lines {first} and {row.line} both have the name '{row.name}'.")


def _listed(rows: list[roster.Row], base: Path) -> Iterator[Entrant]:
    folders = [_folder_of(row, base) for row in rows]
    commands = [_command_of(row, folder or base) for row, folder in zip(rows, folders, strict=True)]
    loose = gather(commands, folders, base)
    for row, command, folder, (run, parts) in zip(rows, commands, folders, loose, strict=True):
        if folder is None:
            yield _examined(row.name, "", parts, run)
        else:
            yield entrant_at(folder, name=row.name, run=command)


def _command_of(row: roster.Row, start: Path) -> Command:
    try:
        return parse_command(with_slashes(row.command, lambda name: os.path.isdir(start / name)))  # noqa: PTH112
    except ValueError as error:
        raise ValueError(f"the command in line {row.line}: {str(error).lower()}.") from None


def _folder_of(row: roster.Row, base: Path) -> Path | None:
    if not row.folder:
        return None
    if "\0" in row.folder:
        raise ValueError(f"the folder in line {row.line} contains a NUL character.")
    written = row.folder.replace("\\", "/")
    written = str(Path.home()) + written[1:] if written.startswith("~/") else written
    # An accent has two spellings in Unicode, and macOS names files with the rarer one.
    forms = [base / unicodedata.normalize(form, written) for form in ("NFC", "NFD")]
    return next((path for path in forms if path.exists()), base / written).resolve()
