"""A match as a page shows it. Whoever looks sees the words of her own bot, and of no other."""

import sqlite3
from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gamehall.contest import records
from gamehall.contest.game import Game
from gamehall.contest.results import MatchResult, MatchSummary, RoundResult
from gamehall.storage.files import open_for_reading


class Replay(msgspec.Struct, frozen=True):
    """What a game's viewer takes."""

    match: MatchSummary
    rounds: list[object]
    analyses: dict[int, msgspec.Raw] = {}  # By round.


class _PackedMatch(msgspec.Struct, frozen=True):
    """A ladder keeps each match as one such JSON document."""

    match: MatchSummary
    rounds: list[msgspec.Raw]


def pack_match(result: MatchResult) -> bytes:
    payloads = [msgspec.Raw(each.payload) for each in result.rounds]
    return msgspec.json.encode(_PackedMatch(result.summary, payloads))


def unpack_replay(
    game: Game, packed: bytes, match_id: int, names: tuple[str, str], own_players: Collection[int]
) -> Replay:
    """The replay of what `pack_match` has made, under this number and these names."""
    stored = msgspec.json.decode(packed, type=_PackedMatch)
    rounds = [game.replay_round(bytes(each).decode(), own_players) for each in stored.rounds]
    return Replay(replace(stored.match, id=match_id, players=names), rounds)


def read_replay(
    game: Game, folder: Path, match_id: int, names: tuple[str, str], own_players: Collection[int]
) -> Replay:
    """The replay of a match in the records of `folder`, under these names."""
    with open_for_reading(str(folder / game.facts.records_file), game.facts.records) as db:
        summary = records.read_summary(db, match_id)
        payloads = [each.payload for each in read_rounds(game, db, match_id)]
    rounds = [game.replay_round(payload, own_players) for payload in payloads]
    return Replay(replace(summary, players=names), rounds)


def read_rounds(game: Game, db: sqlite3.Connection, match_id: int) -> Iterator[RoundResult]:
    for payload in records.payloads_of(db, match_id):
        try:
            yield game.read_round(payload)
        except msgspec.DecodeError as error:
            raise records.damaged(match_id, error) from None
