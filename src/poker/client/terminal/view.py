"""What the player knows about its rooms, kept up to date from events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from click import style
from rich.cells import cell_len

from gamehall.text import printable
from poker.client import events
from poker.client.events import Amount, Deal, GameOver, Showdown
from poker.client.terminal import wording
from poker.rules.stakes import Rule

_USUAL_BET_TIME = 30.0  # Assumed where the server does not say.
_HURRY = 10  # Seconds.
_MAX_SHOWN = 12  # Hands and seats kept for a room, whatever a server sends.
_RECONNECTED = (
    "Reconnected. A hand that is not shown again is over: its result is in `balance`,\n"
    "unless the server stopped, which makes a game void and costs nothing."
)


@dataclass(eq=False)
class RoomView:
    name: str
    seated: bool = True
    min_bet: int | None = None
    rule: Rule = "original"
    deal: Deal | None = None  # `None` between games.
    deadline: float = 0.0
    bet: int | None = None
    leaving: bool = False
    players: list[str] = field(default_factory=list)
    shown: list[Showdown] = field(default_factory=list)

    @property
    def playing(self) -> bool:
        return self.seated and self.deal is not None


class View:
    def __init__(self) -> None:
        self.rooms: dict[str, RoomView] = {}
        self.games = 0
        self.net: Amount = 0
        self.online = True

    def room(self, name: str) -> RoomView:
        return self.rooms.setdefault(name, RoomView(name))

    def seated(self) -> list[RoomView]:
        return [room for room in self.rooms.values() if room.seated]

    def undecided(self) -> list[RoomView]:
        return [room for room in self.rooms.values() if room.playing and room.bet is None]

    def obvious_room(self) -> RoomView | None:
        """The room that a bet without a name is meant for."""
        playing = [room for room in self.rooms.values() if room.playing]
        candidates = self.undecided() or playing or self.seated()
        return candidates[0] if len(candidates) == 1 else None

    def unseat(self, name: str) -> None:
        room = self.room(name)
        room.seated = room.leaving = False
        room.players.clear()
        if room.deal is None:  # Otherwise a result is still to come.
            del self.rooms[name]

    def apply(self, event: events.Event, now: float) -> list[str]:
        """Take note of `event`, and return the lines that tell it."""
        match event:
            case Deal():
                return self._dealt(event, now)
            case GameOver():
                return self._ended(event)
            case events.TimeLeft(name, seconds) if name in self.rooms:
                self.rooms[name].deadline = now + seconds
            case Showdown(name) if name in self.rooms:
                self.rooms[name].shown = [*self.rooms[name].shown, event][-_MAX_SHOWN:]
            case events.Seated(name, player) if player not in self.room(name).players:
                self.rooms[name].players = [*self.rooms[name].players, player][-_MAX_SHOWN:]
                return [wording.aside(name, f"{player} is at the table")]
            case events.Left(name, player) if name in self.rooms:
                room = self.rooms[name]
                room.players = [each for each in room.players if each != player]
                return [wording.aside(name, f"{player} has left")]
            case events.UnknownLine(text):
                return [wording.aside("server", text)]
            case events.Disconnected(reason):
                self._cut_off()
                return [wording.problem(f"{reason} Reconnecting...")]
            case events.Reconnected():
                self.online = True
                return [_RECONNECTED]
        return []

    def _dealt(self, deal: Deal, now: float) -> list[str]:
        room = self.room(deal.room)
        room.deal, room.deadline, room.bet, room.shown = deal, now + _USUAL_BET_TIME, None, []
        return [wording.deal(deal, room.min_bet, room.rule)]

    def _ended(self, result: GameOver) -> list[str]:
        room = self.rooms.get(result.room)
        if room is None or room.deal is None:
            verb = "won" if result.won else "lost"
            return [wording.aside(result.room, f"{verb} {result.credits} on a hand not seen here")]
        own = next((hand for hand in room.shown if hand.cards == room.deal.cards), None)
        stake = own.stake if own else room.bet or room.min_bet
        gain = result.credits - (stake or 0) if result.won else -result.credits
        self.games += 1
        self.net += gain
        lines = wording.showdown(room.shown, own, room.rule)
        lines.append(wording.result(result, gain, self.net, stake_known=stake is not None))
        room.deal, room.bet, room.shown = None, None, []
        if not room.seated:
            del self.rooms[room.name]
        return lines

    def _cut_off(self) -> None:
        self.online = False
        self.rooms = {
            room.name: RoomView(
                room.name, min_bet=room.min_bet, rule=room.rule, leaving=room.leaving
            )
            for room in self.seated()
        }


def status(rooms: Sequence[RoomView], now: float) -> list[str]:
    width = max((cell_len(printable(room.name)) + 2 for room in rooms), default=0)
    return [
        f"{wording.label(room.name, width)} {_state(room, now)}{'  (leaving)' * room.leaving}"
        for room in rooms
    ]


def _state(room: RoomView, now: float) -> str:
    if room.deal is None:
        alone = len(room.players) == 1
        return style("waiting for another player" if alone else "waiting for a deal", dim=True)
    seconds = max(0, math.ceil(room.deadline - now))
    hurry = room.bet is None and seconds <= _HURRY
    clock = style(f"{seconds:2} s", fg="red" if hurry else None, bold=hurry)
    bet = style("your bet?", bold=True) if room.bet is None else f"you bet {room.bet}"
    return f"{wording.cards(room.deal)}  {room.deal.rank!s:11}  {clock}  {bet}"
