"""Turning what happens in rooms into events: on `secret` at once, on `public` without secrets.

Secret lines are put aside even while nobody watches, since someone may come before the showdown.
Nothing is encoded for an empty house.
"""

import time
from collections.abc import Mapping

from gamehall.web.feed import Feed
from poker.rules.results import GameRecord
from poker.rules.stakes import RULES
from poker.server.observer import RoomState
from poker.spectate.vault import Line, Vault
from poker.spectate.views import game_view, room_view
from poker.wire.protocol import ROOM_COMMANDS

ROOM_GONE = "the room was removed"
_DEAL = "GAME STARTED "
_NO_CREDITS = "ERROR not enough credits"  # It goes on to say how many are free.


class Mirror:
    def __init__(self, *, max_withheld: int) -> None:
        self.public = Feed("poker")
        self.secret = Feed("poker")
        self.occupied: dict[str, RoomState] = {}
        self.bettors: dict[str, set[str]] = {}  # For each room with an open game.
        self.games = 0
        self._vault = Vault(max_withheld)
        self._command: str | None = None  # It waits for its answer, which comes next.

    def room_created(self, room: RoomState) -> None:
        self._tell_state(room, "room_created", {})

    def room_removed(self, room: RoomState) -> None:
        self._release(room)
        for feed in (self.public, self.secret):
            feed.publish(room.name, "room_removed", {})
            feed.end(room.name, ROOM_GONE)

    def seated(self, room: RoomState, player: str) -> None:
        self.occupied[room.name] = room
        self._tell_state(room, "seated", {"player": player})

    def left(self, room: RoomState, player: str) -> None:
        if not room.table.seats:
            self.occupied.pop(room.name, None)
            if not room.table.hands:  # No showdown is in sight for bets refused between games.
                self._release(room)
        self._tell_state(room, "left", {"player": player})

    def presence(self, room: RoomState, player: str) -> None:
        self._tell_state(room, "presence", {"player": player})

    def dealt(self, room: RoomState) -> None:
        self.bettors[room.name] = set()
        self._vault.open_game(room.name, [player.name for player in room.table.hands])
        self._tell_state(room, "dealt", {"time_left": round(room.time_left, 3)})

    def bet(self, room: RoomState, player: str, credits: int) -> None:
        if self.secret.channels:
            self.secret.publish(room.name, "bet", {"player": player, "stake": credits})
        bettors = self.bettors.setdefault(room.name, set())
        if player not in bettors:  # A change of mind is a secret too.
            bettors.add(player)
            if self.public.channels:
                self.public.publish(room.name, "bet", {"player": player})

    def settled(self, room: RoomState, game: GameRecord) -> None:
        self.games += 1
        self._release(room)
        for feed in (self.public, self.secret):
            if feed.watched(room.name):
                feed.publish(
                    room.name, "showdown", {"game": game_view(game), "room": room_view(room)}
                )

    def received(self, room: RoomState, player: str, line: str) -> None:
        self._command = line

    def sent(self, room: RoomState, player: str, line: str) -> None:
        now = time.time()
        ours = Line(room.name, "server", player, line, now)
        command, self._command = self._command, None
        if command is not None:
            self._mirror_exchange(Line(room.name, player, "server", command, now), ours)
            return
        _publish(self.secret, ours)
        if line.startswith(_DEAL):
            self._vault.withhold(ours)
        else:
            _publish(self.public, ours)

    def _mirror_exchange(self, command: Line, answer: Line) -> None:
        verb, *arguments = command.text.upper().split()
        # Commands whose newline went missing arrive as one, with anything in its surplus words.
        if verb == "CREATE_ROOM" and arguments[-1].lower() in RULES:
            arguments.pop()
        surplus = len(arguments) > len(ROOM_COMMANDS.get(verb, "").partition("[")[0].split())
        if surplus and "LOGIN" in command.text.upper():
            return
        player, secret = command.sender, verb == "BET" or surplus
        stakes = self._vault.rooms_with_stakes(player)
        astray = verb == "BET" and command.room not in stakes  # Probably meant for one of those.
        betrays_stakes = bool(stakes) and (astray or answer.text.startswith(_NO_CREDITS))
        for line in (command, answer):
            _publish(self.secret, line)
            if betrays_stakes:
                self._vault.withhold_for(player, line, own_showdown=secret)
            elif secret:
                self._vault.withhold(line)
            else:
                _publish(self.public, line)

    def _release(self, room: RoomState) -> None:
        self.bettors.pop(room.name, None)
        lines, omitted = self._vault.release(room.name)
        if self.public.channels:
            for line in lines:
                _publish(self.public, line, withheld=True)
            if omitted:
                self.public.publish(room.name, "omitted", {"lines": omitted})

    def _tell_state(self, room: RoomState, kind: str, fields: Mapping[str, object]) -> None:
        for feed in (self.public, self.secret):
            if feed.watched(room.name):
                view = room_view(room, secrets=feed is self.secret)
                feed.publish(room.name, kind, {**fields, "room": view})


def _publish(feed: Feed, line: Line, *, withheld: bool = False) -> None:
    if feed.channels and feed.watched(line.room):
        fields: dict[str, object] = {"from": line.sender, "to": line.receiver, "text": line.text}
        if withheld:
            fields["withheld_since"] = line.time
        feed.publish(line.room, "message", fields)
