"""Which game is meant, in a form that can be sent to a machine that lacks the game's file."""

import hashlib
from pathlib import Path

from msgspec import Struct

from gamehall.documents import MAX_FILE_SIZE, read_text
from gamehall.errors import GamehallError, os_reason
from gamehall.text import printable

OPENSPIEL = "openspiel:"


class Definition(Struct, frozen=True):
    label: str  # The file's name, or `openspiel:NAME`.
    source: str = ""  # Of the file.
    openspiel_version: str = ""

    @property
    def key(self) -> str:
        """It changes whenever the rules may have. A file's name is only a label."""
        if self.openspiel_version:
            return f"{self.label} {self.openspiel_version}"
        return "sha256:" + hashlib.sha256(self.source.encode()).hexdigest()[:24]


def is_own_game(written: str) -> bool:
    return written.startswith(OPENSPIEL) or written.lower().endswith(".py")


def read_definition(written: str, folder: Path) -> Definition:
    """`written` is `openspiel:NAME`, or the path of a file as seen from `folder`."""
    if not is_own_game(written):
        raise GamehallError(
            f"'{printable(written)}' is no game. Name its file, as in connect_four.py, or write "
            "openspiel:NAME. `gamehall game new FILE.py` writes a game to begin with."
        )
    if written.startswith(OPENSPIEL):
        return Definition("".join(written.split()), openspiel_version=openspiel_version())
    path = folder / written
    try:
        with path.open("rb") as file:
            return Definition(printable(path.name), read_text(file.read(MAX_FILE_SIZE + 1)))
    except (OSError, ValueError) as error:
        reason = f"{os_reason(error)}." if isinstance(error, OSError) else error
        raise GamehallError(printable(f"Cannot read the game {path}: {reason}")) from None


def openspiel_version() -> str:
    import importlib.metadata  # It would be a quarter of the start of each process with rules.

    try:
        return importlib.metadata.version("open_spiel")
    except importlib.metadata.PackageNotFoundError:
        raise GamehallError(
            "This game needs OpenSpiel. Install Gamehall with its `openspiel` extra, or run: "
            "pip install open_spiel"
        ) from None
