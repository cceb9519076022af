"""Letting a submission's own Python modules win over those installed beside Gamehall.

A folder without `__init__.py` loses to any installed package of its name, such as `arena` or
`click`, which its author may never have installed.
"""

import os
import re
import sys
from pathlib import Path


def mark_own_packages(copy: Path) -> None:
    """Give such a folder an `__init__.py`, if a source imports one of its modules."""
    sources = [path for path in copy.rglob("*.py") if path.is_file() and not path.is_symlink()]
    loose = [path for path in sources if _loses(path.parent)]
    text = b"".join(path.read_bytes() for path in sources) if loose else b""
    for path in loose:
        package, module = re.escape(path.parent.name), re.escape(path.stem)
        pattern = rf"(from|import)\s+{package}(\.|\s+import\s[\w\s,(]*?)\b{module}\b"
        if re.search(pattern.encode(errors="replace"), text):
            path.with_name("__init__.py").touch()


def _loses(folder: Path) -> bool:
    installed = (Path(place, folder.name, "__init__.py") for place in sys.path)
    is_candidate = folder.name not in sys.stdlib_module_names and any(map(Path.exists, installed))
    return is_candidate and not os.path.lexists(folder / "__init__.py")
