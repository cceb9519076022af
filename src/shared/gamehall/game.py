"""The base class of a game that an instructor writes. `gamehall.games` does the rest."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Any


class Game(ABC):
    """A game for two players, 0 and 1, who move in turns and see everything.

    A subclass's docstring is its rules, in Markdown. A state is any value, and is never changed.
    All chance comes from `random`.
    """

    @abstractmethod
    def start(self, random: Random) -> Any:
        """The first state."""

    @abstractmethod
    def to_move(self, state: Any) -> int:
        """0 or 1. A player may move several times in a row."""

    @abstractmethod
    def legal_moves(self, state: Any) -> Sequence[str]:
        """Each is a string of one line. There is at least one while the round goes on."""

    @abstractmethod
    def play(self, state: Any, move: str, random: Random) -> Any:
        """The next state. The move is legal."""

    @abstractmethod
    def outcome(self, state: Any) -> float | None:
        """`None` while the round goes on. Then player 0's score: 1, 0.5 or 0."""

    def view(self, state: Any) -> Any:
        """What a bot is told, as JSON data."""
        return state

    def text(self, state: Any) -> str:
        """For the terminal, and for the replay if there is no `svg`."""
        import msgspec  # A bot that imports its game's file need not wait for this.

        view = self.view(state)
        if isinstance(view, str):
            return view
        return json.dumps(msgspec.json.decode(msgspec.json.encode(view)), ensure_ascii=False)

    def svg(self, state: Any) -> str:
        """A picture for the replay: an `<svg>` element with a `viewBox`. It is optional."""
        raise NotImplementedError
