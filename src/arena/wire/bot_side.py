"""The bot's side of the protocol: following the server's messages, and writing answers."""

import json
import operator
from typing import Any, Literal

from arena.rules.position import Cell, IllegalTurn, Position
from arena.wire.protocol import label
from gamehall.text import printable

MAX_ANSWER = 511  # The original server reads 512 bytes.
ACKNOWLEDGEMENT = b'{"status": "OK"}'

Result = Literal["win", "loss", "draw"]


class Confusing(ValueError):
    """The server's message does not fit the protocol or the position."""


def labels(name: str | None, table: str | None) -> dict[str, str]:
    """The optional keys of the answer to `init`."""
    return {key: label(value) for key, value in {"name": name, "table": table}.items() if value}


def failure(text: str) -> bytes:
    text = printable(text[:MAX_ANSWER])
    while len(answer := json.dumps({"client_error": True, "msg": text}).encode()) > MAX_ANSWER:
        text = text[:-8]
    return answer


def _cell(value: Any) -> Cell:
    row, column = value
    return operator.index(row), operator.index(column)


class BotSide:
    """What one bot knows of its match."""

    def __init__(self, *, name: str | None = None, table: str | None = None) -> None:
        greeting = {"status": "OK", **labels(name, table)}
        self._greeting = json.dumps(greeting, ensure_ascii=False).encode()
        self._size = 0
        self.id = 0
        self.position: Position | None = None  # As the player to move sees it.
        self.result: Result | None = None

    def follow(self, message: dict[str, Any]) -> bytes | Position | None:
        """Take in `message`. Returns its answer, the position to `answer`, or neither."""
        try:
            return self._follow(message)
        except (KeyError, TypeError, ValueError) as error:
            raise Confusing(f"cannot follow {json.dumps(message)[:200]}: {error}") from error

    def _follow(self, message: dict[str, Any]) -> bytes | Position | None:
        match message.get("cmd"):
            case "init":
                # Older versions of the original server write `player` for `id`.
                self._size = operator.index(message["K"])
                self.id = message["id" if "id" in message else "player"]
                return self._greeting
            case "start":
                # Until a null `move` says otherwise, the opponent is the one to move.
                self.position = Position.of(
                    self._size, me=_cell(message["op_coords"]), opponent=_cell(message["coords"])
                )
                return ACKNOWLEDGEMENT
            case "move":
                self.position = self._after_opponent(message)
                return self.position
            case "over":
                winner = message.get("winner")
                self.result = "draw" if not winner else "win" if winner == self.id else "loss"
        return None

    def _after_opponent(self, message: dict[str, Any]) -> Position:
        if (before := self.position) is None:
            raise ValueError("no round is in play")
        if message.get("move") is None:
            return Position(before.size, before.opponent, before.me, before.free_mask)
        return before.play((_cell(message["move"]), _cell(message["exclude"])))

    def answer(self, turn: tuple[Cell, Cell]) -> bytes:
        """An illegal turn goes out too: the server is the judge, and its `error` explains."""
        assert self.position is not None
        try:
            step, exclusion = map(_cell, turn)
        except (TypeError, ValueError):
            raise TypeError(
                f"a strategy must return (step, exclusion), two cells of two integers, not {turn!r}"
            ) from None
        try:
            self.position = self.position.play((step, exclusion))
        except IllegalTurn:
            self.position = None
        return json.dumps({"move": step, "exclude": exclusion}).encode()

    def is_blamed(self, error: dict[str, Any]) -> bool:
        return bool(error.get("id", error.get("player")) == self.id)
