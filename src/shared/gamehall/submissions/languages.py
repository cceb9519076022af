"""The languages that are recognised, and how a program in each is built and run."""

import os
import posixpath
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import NamedTuple

from gamehall.submissions.commands import OWN_PYTHON
from gamehall.submissions.files import File
from gamehall.submissions.recipe import Recipe, folder_of
from gamehall.submissions.sources import NOT_A_BOT, Source

MAIN = re.compile(r"\b(?:int|void|auto|int32_t|signed)\s+main\s*\(|^main\s*\(", re.MULTILINE)
PYTHON_IMPORTS = re.compile(r"^[ \t]*(?:from|import)[ \t]+([^#\n]*)", re.MULTILINE)
_NODE_IMPORTS = re.compile(r"""(?:require\s*\(|import\s*\(?|from)\s*["'](\.[^"']*)""")
_RESOURCE_FOLDERS = ("resources", "res")
WINDOWS_HEADERS = "gamehall-windows"  # Where a copy gets stand-ins for them, if it needs any.
_BINARY, _CLASSES = "arena-bot", "arena-classes"


class Language(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    programs: tuple[str, ...]  # Its toolchain.
    sample: str  # A program that does nothing, with which the toolchain is tried.
    recipe: Callable[[Source, list[Source], list[File]], Recipe]
    main: re.Pattern[str] | None = MAIN  # `None` where any file can be run.
    imports: re.Pattern[str] | None = None


def argument(path: PurePosixPath, folder: PurePosixPath) -> str:
    """Never read as an option, nor by javac as a file of options."""
    relative = str(path.relative_to(folder))
    return f"./{relative}" if relative.startswith(("-", "@")) else relative


def _python(main: Source, sources: list[Source], files: list[File]) -> Recipe:
    """A file that imports from the folder it lies in works only as a module of that package."""
    package = main.path.parent
    imported = {re.split(r"\b\W", each)[0] for each in PYTHON_IMPORTS.findall(main.text)}
    namesake = package / package.name
    by_name = package.name in imported and not any(
        source.path.with_suffix("").is_relative_to(namesake) for source in sources
    )
    # In a folder that is called `arena`, `import arena` alone means the installed package.
    by_name &= any(s.path.stem in main.text for s in sources if s is not main)
    if package.name.isidentifier() and (by_name or any(each[:1] == "." for each in imported)):
        run = (OWN_PYTHON, "-m", f"{package.name}.{main.path.stem}")
        return Recipe(run=run, folder=folder_of(package), language=main.language)
    return _script(main, sources, files)


def _script(main: Source, _sources: list[Source], _files: list[File]) -> Recipe:
    run = (
        OWN_PYTHON if main.language == "Python" else "node",
        argument(main.path, main.path.parent),
    )
    return Recipe(run=run, folder=folder_of(main.path), language=main.language)


def _project(files: list[File]) -> PurePosixPath:
    """The deepest folder that holds everything."""
    return PurePosixPath(posixpath.commonpath([file.path.parent for file in files]))


def _companions(main: Source, sources: list[Source], languages: set[str]) -> list[Source]:
    return [
        source
        for source in sources
        if source.language in languages
        and source is not main
        and not NOT_A_BOT.fullmatch(source.path.stem)
    ]


def _java(main: Source, sources: list[Source], files: list[File]) -> Recipe:
    top, used = _project(files), [main, *_companions(main, sources, {"Java"})]
    jars = [argument(file.path, top) for file in files if file.path.suffix == ".jar"]
    # An editor puts what lies beside the sources, or among the resources, on the class path too.
    roots = [PurePosixPath(*main.path.parts[: main.depth - 1]), top]
    roots += [up for file in files for up in file.path.parents if up.name in _RESOURCE_FOLDERS]
    folders = dict.fromkeys(argument(root, top) for root in roots if root.is_relative_to(top))
    classpath = ("-cp", os.pathsep.join([_CLASSES, *jars, *folders]))
    paths = [argument(source.path, top) for source in used]
    return Recipe(
        build=(
            "javac",
            "-encoding",
            "UTF-8",
            "-d",
            _CLASSES,
            "-sourcepath",
            _CLASSES,
            *classpath,
            *paths,
        ),
        run=("java", *classpath, ".".join([*main.package, main.path.stem])),
        folder="/".join(top.parts),
        language="Java",
    )


def _native(main: Source, sources: list[Source], files: list[File]) -> Recipe:
    top = _project(files)
    included = {
        PurePosixPath(name).name
        for source in sources
        for name in re.findall(r'#\s*include\s*"([^"]+)"', source.text)
    }
    used = [main] + [
        source
        for source in _companions(main, sources, {"C", "C++"})
        if not MAIN.search(source.text) and source.path.name not in included
    ]
    headers = {file.path.parent for file in files if file.path.suffix in (".h", ".hpp", ".hh")}
    folders = sorted({*headers, *(each.parent for each in headers if each != top)})
    plain_c = all(source.language == "C" for source in used)
    return Recipe(
        build=(
            *(("gcc",) if plain_c else ("g++", "-std=gnu++20", "-fpermissive")),
            *("-O2", "-pthread", "-o", _BINARY, f"-idirafter{WINDOWS_HEADERS}"),
            *(f"-I{argument(folder, top)}" for folder in folders),
            *(argument(source.path, top) for source in used),
            "-lm",
        ),
        run=(f"./{_BINARY}",),
        folder="/".join(top.parts),
        language=main.language,
    )


LANGUAGES = {
    each.name: each
    for each in (
        Language(
            "Python",
            (".py", ".pyw"),
            (OWN_PYTHON, "python3", "python"),
            "import socket",
            _python,
            None,
            PYTHON_IMPORTS,
        ),
        Language("Node.js", (".js", ".mjs", ".cjs"), ("node",), "", _script, None, _NODE_IMPORTS),
        Language(
            "Java",
            (".java",),
            ("javac", "java"),
            "class Main { public static void main(String[] a) {} }",
            _java,
        ),
        Language(
            "C", (".c",), ("gcc", "cc"), "#include <stdio.h>\nint main(void) { return 0; }", _native
        ),
        Language(
            "C++", (".cpp", ".cc", ".cxx"), ("g++", "c++"), "#include <new>\nint main() {}", _native
        ),
    )
}
BY_SUFFIX = {suffix: each for each in LANGUAGES.values() for suffix in each.suffixes}
