"""The two programs in a submission: which is the server, which the client, and how each runs."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from msgspec.structs import replace

from gamehall.submissions.commands import Command, is_shell, with_arguments
from gamehall.submissions.contents import open_files
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.files import File, Unusable
from gamehall.submissions.languages import BY_SUFFIX
from gamehall.submissions.portable import made_portable
from gamehall.submissions.recipe import (
    Recipe,
    command_in,
    find_description,
    folder_of,
    listed,
    read_description,
)
from gamehall.submissions.recognition import (
    imports_of,
    is_runnable,
    of_lowest_rank,
    read_source,
    recognise,
)
from gamehall.submissions.sources import Source, is_own
from gamehall.text import printable

# What is typed to a client, unless its poker.toml says otherwise.
TEMPLATES = {
    "start": "",
    "create": "CREATE_ROOM {room} {min_bet}",
    "join": "JOIN_ROOM {room}",
    "leave": "LEAVE_ROOM {room}",
    "bet": "BET {room} {credits}",
}
_COMMANDS = ("run", "build", "arguments")
_DOES = {
    "server": re.compile(
        r"\b(listen|accept|Listen|serve_forever|start_server|serve_tcp|createServer)\s*\("
        r"|ServerSocket|TcpListener"
    ),
    "client": re.compile(
        r"\b(connect|Connect|Dial|create_connection|createConnection|open_connection"
        r"|open_tcp_stream|new Socket|new TcpClient)\s*\("
    ),
}
_OTHER = {"server": "client", "client": "server"}
_TYPE = re.compile(r"\b(?:class|interface|enum|record|struct)\s+(\w+)")


class Program(NamedTuple):
    entrant: Entrant
    templates: Mapping[str, str] = TEMPLATES


class _Description(NamedTuple):
    """What a poker.toml says of one of the two programs."""

    recipe: Recipe | None = None
    arguments: Command = ()
    templates: Mapping[str, str] = TEMPLATES


class _Evidence(NamedTuple):
    """That a file has a role. Which role it has is decided in this order."""

    by_name: bool
    by_folder: bool
    by_code: bool


def program_of(submission: Entrant, role: str) -> Program:
    """`role` is "server" or "client". What is wrong becomes the entrant's `problem`."""
    if not submission.parts or (submission.recipe.run and not submission.recipe.language):
        return Program(submission)  # A command, or nothing at all.
    try:
        with open_files(submission.parts) as raw:
            files = made_portable(raw)
            described = _described(files, role)
            recipe = described.recipe or _recognised(files, role)
    except Unusable as error:
        return Program(replace(submission, problem=str(error)))
    recipe = _with_arguments(recipe, described.arguments)
    return Program(replace(submission, recipe=recipe, problem=None), described.templates)


def _with_arguments(recipe: Recipe, arguments: Command) -> Recipe:
    fallback = None if recipe.fallback is None else _with_arguments(recipe.fallback, arguments)
    return replace(recipe, run=with_arguments(recipe.run, arguments), fallback=fallback)


def _described(files: list[File], role: str) -> _Description:
    if (file := find_description(files, "poker.toml")) is None:
        return _Description()
    try:
        document = read_description(file, files)
        for key, value in document.items():
            if key in (*_COMMANDS, *TEMPLATES) or (isinstance(value, dict)) != (key in _OTHER):
                raise ValueError(
                    f"'{key}' has no place there. Write the keys below [server] or [client]."
                )
        table = document.get(role, {})
        templates = _templates(table, role)
        recipe = Recipe(
            run=command_in(table, "run"),
            build=command_in(table, "build"),
            folder=folder_of(file.path),
        )
        if recipe.build and not recipe.run:
            raise ValueError(f"[{role}] has 'build', but 'run' is missing.")
        arguments = command_in(table, "arguments")
        if is_shell(arguments):
            raise ValueError("'arguments' must be plain words, such as \"localhost 3000\".")
    except ValueError as error:
        raise Unusable(printable(f"{file.path}: {error}", 400)) from None
    return _Description(recipe if recipe.run else None, arguments, templates)


def _templates(table: dict[str, Any], role: str) -> dict[str, str]:
    known = [*_COMMANDS, *(TEMPLATES if role == "client" else ())]
    if unknown := table.keys() - {*known}:
        raise ValueError(f"[{role}] has no key '{min(unknown)}'. There are {', '.join(known)}.")
    templates = TEMPLATES | {key: value for key, value in table.items() if key in TEMPLATES}
    for key, text in templates.items():
        fields = re.findall(r"\{\w*}", TEMPLATES[key])
        if (
            not isinstance(text, str)
            or len(text) > 500
            or {*re.findall(r"\{\w*}", text)} - {*fields}
        ):
            raise ValueError(
                f"'{key}' must be a short text in quotes. "
                f"The fields that it may have: {' '.join(fields) or 'none'}."
            )
    return templates


def _recognised(files: list[File], role: str) -> Recipe:
    code = (each for each in files if each.path.suffix in BY_SUFFIX and each.link is None)
    sources = [read_source(file) for file in code if is_own(file.path)]
    mains = _mains(sources, role)
    if len(mains) != 1:
        found = (
            f"It is ambiguous which is the {role}: {listed([each.path for each in mains])}."
            if mains
            else f"No {role} was found in it."
        )
        among = f" It has {listed([file.path for file in files])}." if files and not mains else ""
        raise Unusable(
            f"{found}{among} Give it a poker.toml with [{role}], "
            f'and below it a line such as run = "python3 {role}.py".'
        )
    foreign = _foreign(mains[0], sources, _mains(sources, _OTHER[role]))
    recipe = recognise([file for file in files if file.path not in foreign], mains[0].path)
    return replace(recipe, output_hint=role)


def _mains(sources: list[Source], role: str) -> list[Source]:
    """Of several programs with the role, those whose code shows it come first."""

    def evidence(source: Source, of: str) -> _Evidence:
        does = any(_DOES[of].search(each.text) for each in _used_by(source, sources))
        return _Evidence(
            of in source.path.stem.lower(), of in str(source.path.parent).lower(), does
        )

    imported = {name for source in sources for name in imports_of(source)}
    runnable = [each for each in sources if is_runnable(each)]
    leaves = [
        each for each in runnable if each.path.stem not in imported or "__main__" in each.text
    ]
    fitting = {
        each: own for each in leaves if (own := evidence(each, role)) > evidence(each, _OTHER[role])
    }
    best = max(fitting.values(), key=lambda own: (own.by_code, own), default=None)
    return of_lowest_rank([each for each, own in fitting.items() if own == best])


def _used_by(main: Source, sources: list[Source]) -> list[Source]:
    """`main`, and all that it names or imports, directly or not."""
    is_script = BY_SUFFIX[main.path.suffix].main is None
    unused = {
        each: {each.path.stem, *(() if is_script else _TYPE.findall(each.text))}
        for each in sources
        if each.language == main.language and each is not main
    }
    used = [main]
    for user in used:  # The list grows meanwhile.
        names = set(imports_of(user) if is_script else re.findall(r"\w+", user.text))
        for each in [each for each, offered in unused.items() if names & offered]:
            del unused[each]
            used.append(each)
    return used


def _foreign(main: Source, sources: list[Source], others: list[Source]) -> set[PurePosixPath]:
    """The sources that belong to the other program, and that must not break this one's build."""
    folders = {up for each in others for up in each.path.parents} - {*main.path.parents}
    own = [each for each in sources if folders.isdisjoint(each.path.parents)]
    if main.language in ("Java", "C#"):
        own = [
            each
            for each in _used_by(main, sources)
            if each in own or each.path.name not in {source.path.name for source in own}
        ]
    return {each.path for each in sources} - {each.path for each in own} | {
        each.path for each in others if each not in _used_by(main, sources)
    }
