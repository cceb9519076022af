"""What a worker is asked and what it answers. Both travel as MessagePack."""

import importlib
from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gamehall.contest.game import CheckResult, Game, ScheduledMatch
from gamehall.contest.results import MatchResult
from gamehall.errors import GamehallError
from gamehall.submissions.contents import open_files
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.files import File, Unusable, digest, made_file


class PackedGame(Struct, frozen=True):
    """A game's class by its name, and its settings."""

    module: str
    name: str
    settings: bytes


class PackedFile(Struct, frozen=True):
    path: str
    content: bytes
    executable: bool
    link: str | None


class WorkerRequest(Struct, frozen=True):
    """To play `match`, or without one, to check the only one of `entrants`."""

    game: PackedGame
    entrants: list[Entrant]
    match: ScheduledMatch | None
    files: dict[int, list[PackedFile]] = {}  # By side, for those that an answer called `missing`.


class WorkerAnswer(Struct, frozen=True):
    """It has what was asked for, or `missing` programs, or a `failure`. The sides are 0 and 1."""

    result: MatchResult | None = None
    checked: CheckResult | None = None
    missing: tuple[int, ...] = ()  # The sides whose files the worker needs.
    failure: str | None = None
    cannot_build: int | None = None  # The side, if the failure concerns only its program.
    warning: str | None = None  # Why the worker has no sandbox.


def pack_game(game: Game) -> PackedGame:
    return PackedGame(type(game).__module__, type(game).__name__, msgspec.msgpack.encode(game))


def unpack_game(packed: PackedGame) -> Game:
    kind = getattr(importlib.import_module(packed.module), packed.name)
    game: Game = msgspec.msgpack.decode(packed.settings, type=kind)
    return game


def make_request(
    game: PackedGame,
    entrants: Sequence[Entrant],
    match: ScheduledMatch | None,
    missing: Sequence[int],
) -> bytes:
    files = {side: pack_files(entrants[side]) for side in missing}
    # Where the submissions lie on this machine means nothing on a worker.
    sent = [replace(each, parts=()) for each in entrants]
    if match is not None:
        match = replace(match, entrants=(sent[0], sent[1]))
    return msgspec.msgpack.encode(WorkerRequest(game, sent, match, files))


def pack_files(entrant: Entrant) -> list[PackedFile]:
    if entrant.problem is not None or entrant.level is not None:
        return []
    try:
        with open_files(entrant.parts) as files:
            if not entrant.parts or digest(files) == entrant.digest:
                return [_pack_file(file) for file in files]
    except Unusable as error:
        raise GamehallError(f"The files of {entrant.name} can no longer be read. {error}") from None
    raise GamehallError(f"The files of {entrant.name} have changed since the start.")


def _pack_file(file: File) -> PackedFile:
    return PackedFile(str(file.path), b"".join(file.chunks()), file.executable, file.link)


def unpack_file(file: PackedFile) -> File:
    return made_file(file.path, file.content)._replace(executable=file.executable, link=file.link)
