"""Recognising the one obvious program in a submission without a `bot.toml`."""

import json
import os
import posixpath
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import NamedTuple

from gamehall.submissions.files import File, Unusable
from gamehall.submissions.recipe import OWN_PYTHON, Recipe, folder_of, listed

LANGUAGES = {
    ".py": "Python",
    ".java": "Java",
    ".c": "C",
    **dict.fromkeys((".cpp", ".cc", ".cxx"), "C++"),
    **dict.fromkeys((".js", ".mjs", ".cjs"), "Node.js"),
}
_USUAL_NAMES = {"bot", "main", "__main__", "client", "index", "run", "app"}
_NOT_OWN_CODE = re.compile(r"\..+|node_modules|site-packages|venv|env|tests?|docs?|CMakeFiles")
_NOT_A_BOT = re.compile(r"tests?(_.*)?|.*(_test|\.test|Tests?)|setup|conftest|__init__|.*\.config")
_COMMENTS = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_MAIN = re.compile(r"\b(?:int|void|auto|int32_t|signed)\s+main\s*\(|^main\s*\(", re.MULTILINE)
_RUNS_ALONE = re.compile(r"__name__\s*==|require\.main")
_SERVES = re.compile(r"\.(?:accept|listen)\s*\(")
_PACKAGE = re.compile(r"^[ \t]*package\s+([\w.]+)\s*;", re.MULTILINE)
_IMPORTS = {
    "Python": re.compile(r"^[ \t]*(?:from|import)[ \t]+([^#\n]*)", re.MULTILINE),
    "Node.js": re.compile(r"""(?:require\s*\(|import\s*\(?|from)\s*["'](\.[^"']*)"""),
}
_MAX_SOURCES = 2000
_CURE = 'Add a bot.toml with a line such as run = "python3 bot.py".'
_BINARY, _CLASSES = "arena-bot", "arena-classes"


class _Source(NamedTuple):
    path: PurePosixPath
    language: str
    text: str
    utf8: bool

    @property
    def package(self) -> list[str]:
        found = _PACKAGE.search(self.text) if self.language == "Java" else None
        return found[1].split(".") if found else []

    @property
    def depth(self) -> int:
        return max(1, len(self.path.parts) - len(self.package))


def recognise(files: list[File]) -> Recipe:
    """Raises `Unusable` unless exactly one program stands out."""
    own = [file for file in files if file.link is None and _is_own(file.path)]
    sources = [_read(file) for file in own if file.path.suffix.lower() in LANGUAGES]
    if len(sources) > _MAX_SOURCES:
        raise Unusable(f"It has too many source files to tell which is the bot. {_CURE}")
    jars = [file.path for file in own if file.path.suffix == ".jar"]
    if not sources and len(jars) == 1:
        run = ("java", "-jar", _argument(jars[0], jars[0].parent))
        return Recipe(run=run, folder=folder_of(jars[0]), language="Java")
    main = _main_of(sources, _package_main(own))
    return _RECIPES[main.language](main, sources, own)


def _is_own(path: PurePosixPath) -> bool:
    folders = path.parts[:-1]
    return not (path.name.startswith(".") or any(map(_NOT_OWN_CODE.fullmatch, folders)))


def _read(file: File) -> _Source:
    language, data = LANGUAGES[file.path.suffix.lower()], file.head()
    text = data.decode("utf-8-sig", errors="replace")
    utf8 = "\ufffd" not in text
    if language not in _IMPORTS:
        text = _COMMENTS.sub(lambda found: found[1] or " ", text)
    return _Source(file.path, language, text, utf8)


def _package_main(files: list[File]) -> PurePosixPath | None:
    for file in files:
        if file.path.name == "package.json":
            try:
                return file.path.parent / str(json.loads(file.head())["main"])
            except (ValueError, KeyError, TypeError, RecursionError):
                return None
    return None


def _main_of(sources: list[_Source], declared: PurePosixPath | None) -> _Source:
    runnable = [
        source
        for source in sources
        if not _NOT_A_BOT.fullmatch(source.path.stem)
        and (source.language in _IMPORTS or _MAIN.search(source.text))
    ]
    if not runnable:
        raise Unusable(f"No Python, Java, C, C++ or Node.js program was found in it. {_CURE}")
    if len({source.language for source in runnable}) == 1:
        runnable = [source for source in runnable if source.path == declared] or runnable
        depth = min(source.depth for source in runnable)
        runnable = _likeliest([source for source in runnable if source.depth == depth], sources)
    if len(runnable) > 1:
        paths = listed([source.path for source in runnable])
        raise Unusable(f"It is ambiguous which program is the bot: {paths}. {_CURE}")
    return runnable[0]


def _likeliest(candidates: list[_Source], sources: list[_Source]) -> list[_Source]:
    if len({source.path.parts[: source.depth - 1] for source in candidates}) > 1:
        return candidates  # Two versions side by side, in folders of their own.
    # Students leave the course's own server beside their bot.
    candidates = [source for source in candidates if not _SERVES.search(source.text)] or candidates
    imported = {name for source in sources for name in _imports(source)}
    leaves = [source for source in candidates if source.path.stem not in imported]
    named = [source for source in candidates if source.path.stem.lower() in _USUAL_NAMES]
    return (
        [source for source in named if source in leaves]
        or [source for source in named if _RUNS_ALONE.search(source.text)]
        or leaves
        or candidates
    )


def _imports(source: _Source) -> set[str]:
    if source.language not in _IMPORTS or _NOT_A_BOT.fullmatch(source.path.stem):
        return set()
    names = " ".join(_IMPORTS[source.language].findall(source.text))
    return set(re.findall(r"[\w-]+", names)) - {source.path.stem}


def _argument(path: PurePosixPath, folder: PurePosixPath) -> str:
    """Never read as an option, nor by javac as a file of options."""
    relative = str(path.relative_to(folder))
    return f"./{relative}" if relative.startswith(("-", "@")) else relative


def _python(main: _Source, sources: list[_Source], files: list[File]) -> Recipe:
    """A file that imports from the folder it lies in works only as a module of that package."""
    package = main.path.parent
    imported = {re.split(r"\b\W", each)[0] for each in _IMPORTS["Python"].findall(main.text)}
    namesake = package / package.name
    by_name = package.name in imported and not any(
        source.path.with_suffix("").is_relative_to(namesake) for source in sources
    )
    if package.name.isidentifier() and (by_name or any(each[:1] == "." for each in imported)):
        run = (OWN_PYTHON, "-m", f"{package.name}.{main.path.stem}")
        return Recipe(run=run, folder=folder_of(package), language=main.language)
    return _script(main, sources, files)


def _script(main: _Source, _sources: list[_Source], _files: list[File]) -> Recipe:
    run = (
        OWN_PYTHON if main.language == "Python" else "node",
        _argument(main.path, main.path.parent),
    )
    return Recipe(run=run, folder=folder_of(main.path), language=main.language)


def _project(files: list[File]) -> PurePosixPath:
    """The deepest folder that holds everything."""
    return PurePosixPath(posixpath.commonpath([file.path.parent for file in files]))


def _companions(main: _Source, sources: list[_Source], languages: set[str]) -> list[_Source]:
    return [
        source
        for source in sources
        if source.language in languages
        and source is not main
        and not _NOT_A_BOT.fullmatch(source.path.stem)
    ]


def _java(main: _Source, sources: list[_Source], files: list[File]) -> Recipe:
    top, used = _project(files), [main, *_companions(main, sources, {"Java"})]
    jars = [_argument(file.path, top) for file in files if file.path.suffix == ".jar"]
    classpath = ("-cp", os.pathsep.join([_CLASSES, *jars]))
    encoding = "UTF-8" if all(source.utf8 for source in used) else "ISO-8859-1"
    paths = [_argument(source.path, top) for source in used]
    return Recipe(
        build=("javac", "-encoding", encoding, "-d", _CLASSES, *classpath, *paths),
        run=("java", *classpath, ".".join([*main.package, main.path.stem])),
        folder="/".join(top.parts),
        language="Java",
    )


def _native(main: _Source, sources: list[_Source], files: list[File]) -> Recipe:
    top = _project(files)
    included = {
        PurePosixPath(name).name
        for source in sources
        for name in re.findall(r'#\s*include\s*"([^"]+)"', source.text)
    }
    used = [main] + [
        source
        for source in _companions(main, sources, {"C", "C++"})
        if not _MAIN.search(source.text) and source.path.name not in included
    ]
    headers = {file.path.parent for file in files if file.path.suffix in (".h", ".hpp", ".hh")}
    folders = sorted({*headers, *(each.parent for each in headers if each != top)})
    plain_c = all(source.language == "C" for source in used)
    return Recipe(
        build=(
            *(("gcc",) if plain_c else ("g++", "-std=gnu++20")),
            *("-O2", "-pthread", "-o", _BINARY),
            *(f"-I{_argument(folder, top)}" for folder in folders),
            *(_argument(source.path, top) for source in used),
            "-lm",
        ),
        run=(f"./{_BINARY}",),
        folder="/".join(top.parts),
        language=main.language,
    )


_RECIPES: dict[str, Callable[[_Source, list[_Source], list[File]], Recipe]] = {
    "Python": _python,
    "Node.js": _script,
    "Java": _java,
    "C": _native,
    "C++": _native,
}
