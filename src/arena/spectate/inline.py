"""The replay player as one script and one style sheet, for a page that is opened from a file."""

import re
from pathlib import Path

import shared.spectate

_SHARED = Path(shared.spectate.__file__).parent / "static"
_ARENA = Path(__file__).parent.parent / "static"

# In the order of their imports. Joined, they share one scope, so their top-level names differ.
_MODULES = (
    *(_SHARED / name for name in ("dom.js", "transport.js")),
    *(_ARENA / name for name in ("rounds.js", "board.js", "graph.js", "panels.js")),
    *(_ARENA / name for name in ("screen.js", "player.js")),
)
_STYLES = (_SHARED / "theme.css", _ARENA / "board.css", _ARENA / "player.css")
_MODULE_SYNTAX = re.compile(r"^import [^;]+;\n|^export ", re.MULTILINE)


def player_script() -> str:
    """JavaScript that defines `replayMatch` and nothing else."""
    code = "\n".join(_MODULE_SYNTAX.sub("", path.read_text(encoding="utf-8")) for path in _MODULES)
    return f'const replayMatch = (() => {{\n"use strict";\n{code}\nreturn replayMatch;\n}})();\n'


def player_style() -> str:
    """The page's colours and basic elements, and the player."""
    return "\n".join(path.read_text(encoding="utf-8") for path in _STYLES)
