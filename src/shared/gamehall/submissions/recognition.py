"""Recognising the one obvious program in a submission without a `bot.toml`."""

import posixpath
import re
from collections import defaultdict
from pathlib import PurePosixPath

from gamehall.submissions.builds import argument, script_entries, with_own_build
from gamehall.submissions.files import File, Unusable
from gamehall.submissions.languages import BY_SUFFIX, LANGUAGES
from gamehall.submissions.recipe import Recipe, folder_of, listed
from gamehall.submissions.sources import NOT_A_BOT, Source, is_own, text_of, without_comments

_USUAL_NAMES = {"bot", "main", "__main__", "client", "index", "run", "app"}
_RUNS_ALONE = re.compile(r"__name__\s*==|require\.main")
_SERVES = re.compile(r"\.(?:accept|listen)\s*\(")
_NODE_START = re.compile(r'"start"\s*:\s*"node (?:--\S+ )*([^"\s]+)')
_NODE_MAIN = re.compile(r'"main"\s*:\s*"([^"]+)"')
_MAIN_CLASS = re.compile(
    r"""(?:[mM]ainClass(?:Name|\.set)?|Main-Class["']?)[\s>=:(\]"']+([\w.]+)"""
)
_MAX_SOURCES = 2000
_CURE = 'Add a bot.toml with a line such as run = "python3 bot.py".'


def recognise(files: list[File], chosen: PurePosixPath | None = None) -> Recipe:
    """Raises `Unusable` unless exactly one program stands out, or its main file is `chosen`."""
    own = [file for file in files if file.link is None and is_own(file.path)]
    code = [file for file in own if file.path.suffix in BY_SUFFIX]
    if len(code) > _MAX_SOURCES:
        raise Unusable(f"It has too many source files to tell which is the bot. {_CURE}")
    jars = [file.path for file in own if file.path.suffix == ".jar"]
    if not code and len(jars) == 1:
        run = ("java", "-jar", argument(jars[0], jars[0].parent))
        return Recipe(run=run, folder=folder_of(jars[0]), language="Java")
    sources = list(map(read_source, code))
    if not (runnable := list(filter(is_runnable, sources))):
        raise Unusable(f"No program was found in it. {_contents(files)} {_CURE}")
    runnable = [each for each in runnable if chosen in (None, each.path)]
    runnable = of_lowest_rank(_without_notebooks_modules(runnable))
    is_native = all(source.language in ("C", "C++") for source in runnable)
    try:
        main = _main_of(runnable, sources, _declared_main(own, sources))
    except Unusable:
        if is_native and (project := with_own_build(None, own)):
            return project
        raise
    plain = LANGUAGES[main.language].recipe(main, sources, own)
    return (is_native and with_own_build(plain, own)) or plain


def of_lowest_rank(programs: list[Source]) -> list[Source]:
    lowest = min((LANGUAGES[each.language].rank for each in programs), default=0)
    return [each for each in programs if LANGUAGES[each.language].rank == lowest]


def _without_notebooks_modules(runnable: list[Source]) -> list[Source]:
    """A file that a notebook imports is its helper, unless it looks like a program itself."""
    imported = {
        name for each in runnable if each.language == "Jupyter" for name in imports_of(each)
    }
    helpers = imported - _USUAL_NAMES
    return [
        each
        for each in runnable
        if each.language != "Python"
        or each.path.stem not in helpers
        or _RUNS_ALONE.search(each.text)
    ]


def read_source(file: File) -> Source:
    language, text = BY_SUFFIX[file.path.suffix], text_of(file)
    return Source(file.path, language.name, without_comments(text) if language.main else text)


def is_runnable(source: Source) -> bool:
    if source.path.name.endswith(".d.ts") or (source.language == "Jupyter" and not source.text):
        return False
    main = LANGUAGES[source.language].main
    return not NOT_A_BOT.fullmatch(source.path.stem) and bool(not main or main.search(source.text))


def _contents(files: list[File]) -> str:
    """What is there, and why none of it counts."""
    groups: defaultdict[str, list[PurePosixPath]] = defaultdict(list)
    for file in files:
        groups[_why_not(file)].append(file.path)
    return " ".join(f"{listed(paths)}: {why}." for why, paths in groups.items()) or "It is empty."


def _why_not(file: File) -> str:
    path = file.path
    if file.link is not None:
        return "a link, which is not followed"
    if path.suffix in BY_SUFFIX:
        if not is_own(path):
            return "hidden, or in a folder of libraries, tests or documents"
        return "named as a test or a helper" if NOT_A_BOT.fullmatch(path.stem) else "without a main"
    if PurePosixPath(path.stem).suffix in BY_SUFFIX:
        return "source with a second ending, which must be taken off"
    if path.suffix.lower() in (".exe", ".dll", ".class", ".pyc", ".o", ".obj", ".jar"):
        return "compiled, where the source is needed"
    return f"in none of the languages {', '.join(LANGUAGES)}"


def _declared_main(files: list[File], sources: list[Source]) -> PurePosixPath | None:
    """The file that a project's own description starts."""
    names = [f"{module.replace('.', '/')}.py" for module, _ in script_entries(files)]
    for file in files:
        if file.path.name in ("package.json", "pom.xml", "build.gradle", "build.gradle.kts"):
            text = text_of(file)
            names += [*_NODE_START.findall(text), *_NODE_MAIN.findall(text)]
            names += [f"{each.replace('.', '/')}.java" for each in _MAIN_CLASS.findall(text)]
        elif file.path.name == "Cargo.toml":
            names.append("src/main.rs")
    declared = (
        each.path
        for name in names
        for each in sources
        if f"/{each.path}".endswith(f"/{posixpath.normpath(name)}")
    )
    return min(declared, key=lambda path: len(path.parts), default=None)


def _main_of(
    runnable: list[Source], sources: list[Source], declared: PurePosixPath | None
) -> Source:
    if len({source.language for source in runnable}) == 1:
        runnable = [source for source in runnable if source.path == declared] or runnable
        depth = min(source.depth for source in runnable)
        runnable = _likeliest([source for source in runnable if source.depth == depth], sources)
    if len(runnable) > 1:
        paths = listed([source.path for source in runnable])
        raise Unusable(f"It is ambiguous which program is the bot: {paths}. {_CURE}")
    return runnable[0]


def _likeliest(candidates: list[Source], sources: list[Source]) -> list[Source]:
    if len({source.path.parts[: source.depth - 1] for source in candidates}) > 1:
        return candidates  # Two versions side by side, in folders of their own.
    # Students leave the course's own server beside their bot.
    candidates = [source for source in candidates if not _SERVES.search(source.text)] or candidates
    peers = [source for source in sources if source.language == candidates[0].language]
    imported = {name for source in peers for name in imports_of(source)}
    leaves = [source for source in candidates if source.path.stem not in imported]
    named = [source for source in candidates if source.path.stem.lower() in _USUAL_NAMES]
    return (
        [source for source in named if source in leaves]
        or [source for source in named if _RUNS_ALONE.search(source.text)]
        or leaves
        or candidates
    )


def imports_of(source: Source) -> set[str]:
    if not (imports := LANGUAGES[source.language].imports) or NOT_A_BOT.fullmatch(source.path.stem):
        return set()
    names = " ".join(imports.findall(source.text))
    return set(re.findall(r"[\w-]+", names)) - {source.path.stem}
