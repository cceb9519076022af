"""The settings of the web port. This module is light, so that `--help` stays quick."""

from typing import Annotated, ClassVar

import click
from msgspec import Struct

from gamehall.settings import Count, Port, PositiveSeconds, Seconds, about

USUAL_PORT = 8000


class WebSettings(Struct, frozen=True, kw_only=True):
    heading: ClassVar[str] = "Spectators"

    web: Annotated[
        Port | None, about("Port for spectators: page, feed, API and metrics; 0 picks a free one.")
    ] = None
    allow_origin: Annotated[
        tuple[str, ...],
        about("Another site whose pages may read the feed, such as https://example.org, or *."),
    ] = ()
    max_spectators: Annotated[Count, about("Spectators on the feed at once.")] = 1500
    max_web_per_address: Annotated[Count, about("Web connections from one other machine.")] = 512
    spectator_queue: Annotated[Count, about("Unsent bytes at which a spectator is dropped.")] = (
        4 * 1024 * 1024
    )
    web_timeout: Annotated[
        PositiveSeconds, about("Time for a web request or handshake to arrive, or be read.")
    ] = 10.0
    ping_time: Annotated[
        PositiveSeconds, about("Time between pings to a spectator, and to answer one.")
    ] = 20.0


class VisitorSettings(WebSettings, frozen=True, kw_only=True):
    play: Annotated[bool, about("With --web: let people play on the page.")] = False
    away_time: Annotated[
        Seconds, about("Time for which a page that has gone, or a phone asleep, keeps its seats.")
    ] = 180.0

    def require_port(self) -> None:
        if self.play and self.web is None:
            raise click.UsageError(f"--play needs a port for the page: add --web {USUAL_PORT}.")
