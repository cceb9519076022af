"""What a game adds to the web port."""

import socket
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import trio
from prometheus_client import Metric

from gamehall.web.feed import Feed, Key
from gamehall.web.http import HttpError, Request

# Called with the request and the segments that `*` stood for. What it returns is sent as JSON.
Route = Callable[..., Awaitable[object]]


# Why a connection has ended: its player said so, stayed away too long, or neither.
Ending = Literal["gave up", "stayed away", "closed"]


class Presence:
    """What a game may learn of the person behind a connection. Override what you need."""

    def away(self, until: float | None) -> None:
        """Nobody is looking. The connection ends at this Unix time, if there is one."""

    def back(self) -> None:
        pass

    def ended(self, ending: Ending) -> None:
        """This comes before the game can read the end of the input."""


class Door(NamedTuple):
    """How a browser gets into a game."""

    admit: Callable[[socket.socket, str], None]  # Takes a socket and the client's address.
    nursery: trio.Nursery  # The game's own. A connection that ended sooner would lose its match.
    presence: Presence


@dataclass(frozen=True, slots=True)
class Subscription:
    """`snapshot` and `ending` are called at the moment of joining, which is a little later."""

    feed: Feed
    key: Key
    snapshot: Callable[[], Mapping[str, object]]
    ending: Callable[[], str | None] = lambda: None  # Why nothing follows the snapshot, if so.


class Section:
    """Override what you need.

    The files in `static` are served as `/static/NAME/`. The page loads `page.css` and `page.js`
    from there; `static/app.js` says what the script exports.
    """

    name: str
    static: Path
    feeds: Sequence[Feed] = ()

    def routes(self) -> Mapping[str, Route]:
        """By their path below `/api/NAME/`, such as `matches/*/rounds`."""
        return {}

    async def subscribe(self, request: Request, key: str | None) -> Subscription:
        """For `/ws/NAME` and `/ws/NAME/KEY`."""
        raise HttpError(404, "there is no such feed")

    def door(self, request: Request) -> Door:
        """For `/play/NAME`."""
        raise HttpError(404, "there is no such game")

    def summary(self) -> object:
        """What `/ws/lobby` says of this section. Asked twice a second, so small and quick."""
        return None

    def metrics(self) -> Iterable[Metric]:
        return ()
