"""What a game gives its students on an assignment's page: a text, kits and languages."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gamehall.submissions.languages import LANGUAGES

Kit = Mapping[str, bytes]  # The content of each file, by its name.


class Materials(NamedTuple):
    text: str  # In Markdown. It is shown unless course.toml names a text of its own.
    kits: Mapping[str, Kit]  # By language, as `new --lang` names it.
    # The page shows the versions of these languages' toolchains, as far as they are installed.
    languages: Sequence[str] = tuple(LANGUAGES)


def kits_in(starters: Path) -> dict[str, Kit]:
    """Each subfolder that has files is the kit for the language of its name."""
    kits: dict[str, Kit] = {}
    for folder in sorted(filter(Path.is_dir, starters.iterdir())):
        files = sorted(filter(Path.is_file, folder.iterdir()))
        if files and folder.name != "__pycache__":
            kits[folder.name] = {file.name: file.read_bytes() for file in files}
    return kits
