"""A person who plays on the page, and what her coming and going means for her match."""

import secrets

import trio

from arena.match import faults
from arena.match.seat import Seat
from arena.server.own_bot import BotReport, OwnBot
from arena.server.server import ArenaServer
from arena.spectate.mirror import Mirror
from gamehall.lifecycle import contained
from gamehall.web.section import Ending, Presence


class Person(Presence):
    def __init__(self, server: ArenaServer, mirror: Mirror) -> None:
        self._server = server
        self._mirror = mirror
        self.seat: Seat | None = None
        self.gone = trio.Event()
        self.waiting = trio.CancelScope()  # Cancelled if she goes before she has an opponent.
        self.table = ""  # Set if an opponent is started for her alone.
        self.bot_report: BotReport | None = None

    @property
    def match_id(self) -> int | None:
        return None if self.seat is None else self.seat.match_id

    def expect_own_bot(self) -> None:
        self.table, self.bot_report = secrets.token_hex(16), BotReport()

    def away(self, until: float | None) -> None:
        if self.seat is not None:
            self.seat.is_away = True
            self._mirror.presence(self.seat, is_away=True, until=until)

    def back(self) -> None:
        if self.seat is not None:
            self.seat.is_away = False
            self._mirror.presence(self.seat, is_away=False, until=None)
            self._server.lobby.welcome_back(self.seat)

    def ended(self, ending: Ending) -> None:
        self.gone.set()
        if self.seat is None or self.seat.match_id is None:
            self.waiting.cancel()
        elif ending != "closed" and self.seat.match_id in self._server.matches:
            fault = faults.departed(self.seat.player, "resigned" if ending == "gave up" else ending)
            self._server.matches[self.seat.match_id].forfeit(fault)


async def play_against(bot: OwnBot, person: Person) -> None:
    """The bot is built only now, so that it has its author's latest edit."""
    assert person.bot_report is not None
    with contained("own bot"), person.waiting:
        await bot.play(person.bot_report, table=person.table, until=person.gone.wait)
