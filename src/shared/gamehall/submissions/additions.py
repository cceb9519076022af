"""What a copy needs beside its own files, to find them as it did on its author's machine."""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from gamehall.submissions.builds import PYTHON_IMPORTS, WINDOWS_HEADERS
from gamehall.submissions.files import File, made_file
from gamehall.submissions.portable import is_code
from gamehall.submissions.recipe import Recipe
from gamehall.submissions.sources import text_of
from gamehall.system import WINDOWS

_STRING = re.compile(r"""["']([^"'\n]{1,200})["']""")
_WINDOWS_INCLUDE = re.compile(r"#\s*include\s*[<\"]((?:winsock2?|ws2tcpip|windows)\.h)[>\"]", re.I)


def additions(files: list[File], recipe: Recipe) -> list[File]:
    texts = {file.path: text_of(file) for file in files if is_code(file)}
    start = PurePosixPath(recipe.folder)
    wanted = [made_file(start / name, text.encode()) for name, text in recipe.made]
    wanted += _package_marks(texts)
    if not WINDOWS:
        wanted += [*_windows_headers(texts, start), *_other_spellings(files, texts, start)]
        for script in (word for word in recipe.run if word.endswith(".py")):
            wanted += _modules_above(texts, (start / script).parent)
    taken = {place for file in files for place in (file.path, *file.path.parents)}
    return list({file.path: file for file in wanted if file.path not in taken}.values())


def _package_marks(texts: dict[PurePosixPath, str]) -> Iterator[File]:
    """A folder without `__init__.py` loses to an installed package of its name, such as `arena`."""
    python = {path: text for path, text in texts.items() if path.suffix == ".py"}
    for path in python:
        name = path.parent.name
        installed = (Path(place, name, "__init__.py").exists() for place in sys.path)
        if name.isidentifier() and name not in sys.stdlib_module_names and any(installed):
            use = rf"(from|import)\s+{name}(\.|\s+import\s[\w\s,(]*?)\b{re.escape(path.stem)}\b"
            if any(re.search(use, text) for text in python.values()):
                yield made_file(path.with_name("__init__.py"), b"")


def _windows_headers(texts: dict[PurePosixPath, str], start: PurePosixPath) -> Iterator[File]:
    for name in {name for text in texts.values() for name in _WINDOWS_INCLUDE.findall(text)}:
        stand_in = Path(__file__).with_name("winsock.h").read_bytes()
        yield made_file(start / WINDOWS_HEADERS / name, stand_in)


def _other_spellings(
    files: list[File], texts: dict[PurePosixPath, str], start: PurePosixPath
) -> Iterator[File]:
    """Links for names in another case, with backslashes, or from the project's top.

    Editors start a program at that top.
    """
    known = {str(file.path).casefold(): file.path for file in files if file.link is None}
    for source, text in texts.items():
        for written in set(_STRING.findall(text)):
            name = written.replace("\\\\", "\\")
            if "." not in name and "/" not in name:
                continue
            for home, bases in ((source.parent, [source.parent]), (start, [start, *start.parents])):
                paths = (posixpath.normpath(base / name.replace("\\", "/")) for base in bases)
                found = (known.get(p.casefold() + end) for p in paths for end in ("", ".js"))
                if target := next(filter(None, found), None):
                    end = "" if name.casefold().endswith(target.suffix.casefold()) else ".js"
                    yield from _link(home / (name + end), target)


def _modules_above(texts: dict[PurePosixPath, str], start: PurePosixPath) -> Iterator[File]:
    """PyCharm imports from the project's top, wherever the script lies."""
    python = [path for path in texts if path.suffix == ".py"]
    lines = (line for path in python for line in PYTHON_IMPORTS.findall(texts[path]))
    names = {re.split(r"\W", line)[0] for line in lines} - sys.stdlib_module_names
    places = {place for path in python for place in (path, *path.parents)}
    for name in filter(None, names - {"arena", "poker"}):
        options = (base / each for base in (start, *start.parents) for each in (f"{name}.py", name))
        if target := next((each for each in options if each in places), None):
            yield from _link(start / target.name, target)


def _link(place: PurePosixPath, target: PurePosixPath) -> Iterator[File]:
    place = PurePosixPath(posixpath.normpath(place))
    if not place.is_absolute() and ".." not in place.parts:
        yield made_file(place, b"")._replace(
            link=posixpath.relpath(f"/{target}", f"/{place.parent}"), optional=True
        )
