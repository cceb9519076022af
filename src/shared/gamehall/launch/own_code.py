"""What a graded program finds in place of our packages: the documented APIs, or nothing.

It gets a copy of the packages in which every other module only raises an error. That holds however
it gets there: by an import, by `python -m`, through one of our commands, or by reading the files.
"""

import importlib.util
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

PACKAGES = ("gamehall", "arena", "poker")
# All that the names in the `__all__` of the three packages need. A test holds the list to that.
_API = """
    gamehall gamehall.errors gamehall.exports gamehall.settings gamehall.system gamehall.text
    gamehall.game
    gamehall.launch gamehall.launch.settings gamehall.net gamehall.net.addresses gamehall.net.dial
    arena arena.settings arena.client arena.client.api arena.rules arena.rules.position
    arena.wire arena.wire.bot_side arena.wire.framing arena.wire.protocol
    poker poker.settings poker.bots poker.bots.bot
    poker.client poker.client.api poker.client.events poker.client.link
    poker.rules poker.rules.cards poker.rules.hands poker.rules.refusal poker.rules.stakes
    poker.wire poker.wire.framing poker.wire.names poker.wire.protocol
"""
API_MODULES = frozenset(_API.split())
# A program that ends with this in its output has asked for a module that is left out.
REFUSAL = "is a part of Gamehall that a graded program cannot use"
# Its finding then says this of it.
ASKED_FOR_IT = "asked for a part of Gamehall that a graded program cannot use"
_WITH_API = "It may import the documented API, and nothing else of ours."
_WITHOUT_API = "In this assignment that holds for the API too: write the networking yourself."
# Where Python's installations keep their packages, seen from a folder that a sandbox shows.
_MODULE_FOLDERS = ("python*/*-packages", "lib/python*/*-packages", "local/lib/python*/*-packages")


class ApiCopy:
    def __init__(self, folder: Path, *, with_api: bool) -> None:
        """Fill `folder`, which is empty, with a package for each of `PACKAGES`."""
        self.path = folder
        self._kept = API_MODULES if with_api else frozenset()
        self._advice = _WITH_API if with_api else _WITHOUT_API
        for name in PACKAGES:
            (folder / name).mkdir()
            self._write_refusal(folder / name / "__init__.py", name)
        for name, source in own_packages().items():
            if name in self._kept:
                self._copy_package(source, folder / name, name)
        self._entries = list(folder.rglob("*"))

    def is_whole(self) -> bool:
        return all(os.path.lexists(path) for path in self._entries)

    def _copy_package(self, source: Path, target: Path, package: str) -> None:
        target.mkdir(exist_ok=True)
        for path in source.iterdir():
            module = package if path.name == "__init__.py" else f"{package}.{path.stem}"
            if path.suffix != ".py" and not (path / "__init__.py").exists():
                continue
            if module not in self._kept:
                self._write_refusal(target / f"{path.stem}.py", module)
            elif path.is_dir():
                self._copy_package(path, target / path.name, module)
            else:
                _copy_module(path, target)

    def _write_refusal(self, path: Path, module: str) -> None:
        message = f"{module} {REFUSAL}. {self._advice}"
        # The name keeps the sentence out of the traceback's quotation of the source.
        path.write_text(f"MESSAGE = {message!r}\nraise ImportError(MESSAGE)\n", "utf-8")


def _copy_module(source: Path, folder: Path) -> None:
    """With its bytecode, or every start of a program would compile it."""
    shutil.copy2(source, folder / source.name)
    compiled = Path(importlib.util.cache_from_source(str(source)))
    if compiled.exists():
        (folder / "__pycache__").mkdir(exist_ok=True)
        shutil.copy2(compiled, folder / "__pycache__" / compiled.name)


def own_packages() -> dict[str, Path]:
    """The folders of the packages that this process runs from, by name."""
    found = {}
    for name in PACKAGES:
        spec = importlib.util.find_spec(name)
        if spec is not None and spec.origin is not None and _is_ours(Path(spec.origin).parent):
            found[name] = Path(spec.origin).parent.resolve()
    return found


def packages_in(shown: Iterable[Path]) -> dict[Path, str]:
    """The name of every installed copy of a package of ours that these folders may lead to."""
    found = {path: name for name, path in own_packages().items()}
    for folder in shown:
        places = [folder, *(each for glob in _MODULE_FOLDERS for each in folder.glob(glob))]
        for place in places:
            for name in PACKAGES:
                if _is_ours(place / name):
                    found[(place / name).resolve()] = name
    return found


def other_copies() -> list[Path]:
    """Where a checkout that we run from has our code again, beside its packages."""
    package = own_packages()["gamehall"]
    if package.parts[-3:] != ("src", "shared", "gamehall"):
        return []
    return [package.parents[2] / name for name in (".git", "build", "dist", "scripts", "tests")]


def _is_ours(package: Path) -> bool:
    """Other libraries are called `poker` or `arena` too."""
    try:
        if package.name == "gamehall":
            return (package / "exports.py").is_file()
        return b"from gamehall." in (package / "__init__.py").read_bytes()
    except OSError:
        return False
