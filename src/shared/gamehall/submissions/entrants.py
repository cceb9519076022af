"""One submission, and what is known of it before it is built.

What is wrong with one submission becomes that entrant's `problem`.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from gamehall.submissions.archives import is_archive
from gamehall.submissions.commands import (
    OWN_PYTHON,
    Command,
    command_text,
)
from gamehall.submissions.contents import open_files, stem_of
from gamehall.submissions.downloads import first_name_of
from gamehall.submissions.files import Part, Unusable, digest
from gamehall.submissions.portable import made_portable
from gamehall.submissions.recipe import Recipe, find_description, read_bot_toml
from gamehall.submissions.recognition import recognise
from gamehall.submissions.sources import without_documents
from gamehall.text import printable

MAX_NAME = 80
INTERPRETERS = {".py": OWN_PYTHON, ".js": "node", ".mjs": "node", ".java": "java"}
_PAPERS = (".txt", ".md", ".pdf", ".html", ".doc", ".docx", ".odt")
_LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")


class Entrant(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    submission: str = ""  # The name of its folder or zip file, in a folder of bots.
    recipe: Recipe = Recipe()
    parts: tuple[Part, ...] = ()  # What its copy is made of.
    digest: str = ""  # Of those files.
    program_digest: str = ""  # Of those that are no documents, if it has any documents.
    problem: str | None = None  # Why it cannot be built or run at all.
    id: str = ""  # The student's or the team's, on the learning platform.
    email: str = ""  # The student's, where a class list has given it.
    late: bool = False
    reply: str = ""  # How the name of a file must begin for Moodle to hand it back.
    level: str | None = None  # Of a built-in bot.
    in_place: str | None = None  # The folder of a bare command, which runs without a copy.

    def renamed(self, name: str) -> "Entrant":
        """`name` is clean already. Cutting it again could take off what tells it apart."""
        return msgspec.structs.replace(self, name=name)

    def unpinned(self) -> "Entrant":
        """Without its digest, so that it is built from whatever its files are by then.

        This is for commands that store no result. Their own output may be going into its folder.
        """
        return msgspec.structs.replace(self, digest="", program_digest="")


def entrant_at(path: Path, *, name: str | None = None, run: Command = ()) -> Entrant:
    """The bot in one folder, archive or file. `name` and `run` override what it says itself."""
    path = path.resolve()
    return examined(name, own_name(path), parts_at(path), run)


def entrant_for_file(path: Path) -> Entrant:
    """A program, or a script that its interpreter runs, in the current folder."""
    interpreter = [INTERPRETERS[path.suffix]] if path.suffix in INTERPRETERS else []
    return entrant_for_command([*interpreter, str(path.absolute())], name=str(path))


def entrant_for_command(words: Sequence[str], *, name: str | None = None) -> Entrant:
    """A command that runs in the current folder, as it would from a shell."""
    run = tuple(words)
    name = clean_name(name or command_text(run))
    return Entrant(name=name, recipe=Recipe(run=run), in_place=str(Path.cwd()))


def sources_of(entrants: Iterable[Entrant]) -> list[Path]:
    return [Path(source) for entrant in entrants for source, _ in entrant.parts]


def built_in(level: str) -> Entrant:
    return Entrant(name=level, level=level)


def clean_name(name: str) -> str:
    return printable(unicodedata.normalize("NFC", " ".join(name.split()))[:MAX_NAME])


def own_name(path: Path) -> str:
    return (
        clean_name(
            path.name
            if path.is_dir()
            else stem_of(path.name)
            if is_archive(path.name)
            else path.stem
        )
        or "bot"
    )


def children(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if not path.name.startswith(".") and path.name not in _LITTER:
            yield path


def unwrapped(path: Path) -> Path:
    """Course platforms put each student's zip file into a folder, perhaps with a comment."""
    try:
        (only,) = (child for child in children(path) if child.suffix.lower() not in _PAPERS)
    except (OSError, ValueError):
        return path
    return only if is_archive(only.name) and only.is_file() and not only.is_symlink() else path


def parts_at(path: Path) -> tuple[Part, ...]:
    is_loose = path.is_file() and not is_archive(path.name)
    return ((str(path), first_name_of(path.name)),) if is_loose else ((str(unwrapped(path)), ""),)


def examined(name: str | None, fallback: str, parts: tuple[Part, ...], run: Command) -> Entrant:
    recipe, problem = Recipe(run=run), None
    fingerprint = of_program = ""
    try:
        with open_files(parts) as files:
            fingerprint = digest(files)
            program = without_documents(files)
            if len(program) < len(files):
                of_program = digest(program)
            toml = find_description(files := made_portable(files))
            if toml is not None and not (run and len(toml.path.parts) > 1):
                recipe = read_bot_toml(toml, files, run)
            if not recipe.run:
                found = recognise(files)
                recipe = msgspec.structs.replace(found, name=recipe.name, newline=recipe.newline)
    except Unusable as error:
        problem = str(error)
    name = clean_name(name or recipe.name) or fallback
    return Entrant(
        name=name,
        recipe=recipe,
        parts=parts,
        digest=fingerprint,
        program_digest=of_program,
        problem=problem,
    )
