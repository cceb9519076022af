"""Lines that spectators may not see yet. No I/O.

A line lies with a room until that room's next showdown. One that tells of a player's free credits
betrays its stakes in other rooms, so it moves on from room to room until those games are over too.
Games are compared by identity: a later game in the same room was dealt after the line was written,
so the line cannot betray it, and waiting for it could keep a busy player's lines back for ever.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

CHARACTERS_PER_LINE = 256  # On average, so that a few very long lines cannot fill the memory.


class Line(NamedTuple):
    room: str
    sender: str
    receiver: str
    text: str
    time: float


class _Game(NamedTuple):
    room: str
    players: list[str]


class _Drawer:
    __slots__ = ("lines", "omitted", "size")

    def __init__(self) -> None:
        self.lines: list[tuple[Line, tuple[_Game, ...]]] = []
        self.size = 0
        self.omitted = 0


class Vault:
    def __init__(self, max_lines: int) -> None:
        self._max_lines = max_lines
        self._drawers: dict[str, _Drawer] = {}
        self._open: dict[str, _Game] = {}
        self._games_of: dict[str, dict[str, _Game]] = {}

    def open_game(self, room: str, players: list[str]) -> None:
        self._close_game(room)  # One that was void had no showdown.
        game = self._open[room] = _Game(room, players)
        for player in players:
            self._games_of.setdefault(player, {})[room] = game

    def rooms_with_stakes(self, player: str) -> Collection[str]:
        return self._games_of.get(player, ())

    def withhold(self, line: Line) -> None:
        """Until the next showdown in its room."""
        self._keep(line.room, line, ())

    def withhold_for(self, player: str, line: Line, *, own_showdown: bool) -> None:
        """Until every game is over in which `player` now has a stake."""
        games = tuple(self._games_of.get(player, {}).values())
        self._keep(line.room if own_showdown else games[0].room, line, games)

    def release(self, room: str) -> tuple[list[Line], int]:
        """End the game in `room`. Gives the lines now free, and the count of those not kept."""
        self._close_game(room)
        drawer = self._drawers.pop(room, None) or _Drawer()
        free = []
        for line, games in drawer.lines:
            if games and (still_open := self._still_open(games)):
                self._keep(still_open[0].room, line, still_open)
            else:
                free.append(line)
        return free, drawer.omitted

    def _still_open(self, games: Iterable[_Game]) -> tuple[_Game, ...]:
        return tuple(game for game in games if self._open.get(game.room) is game)

    def _keep(self, room: str, line: Line, games: tuple[_Game, ...]) -> None:
        if (drawer := self._drawers.get(room)) is None:
            drawer = self._drawers[room] = _Drawer()
        size = drawer.size + len(line.text)
        full = len(drawer.lines) >= self._max_lines or size > self._max_lines * CHARACTERS_PER_LINE
        if full or drawer.omitted:  # No answer is kept without its command.
            drawer.omitted += 1
        else:
            drawer.lines.append((line, games))
            drawer.size = size

    def _close_game(self, room: str) -> None:
        if (game := self._open.pop(room, None)) is not None:
            for player in game.players:
                del self._games_of[player][room]
                if not self._games_of[player]:
                    del self._games_of[player]
