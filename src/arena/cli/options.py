"""Options that several `arena` commands have."""

from typing import Annotated

from msgspec import Meta, Struct

from arena.settings import STANDARD_PORT
from gamehall.settings import about


class ClientSettings(Struct, frozen=True, kw_only=True):
    host: Annotated[str, about("The server's address.")] = "localhost"
    port: Annotated[int, Meta(ge=1, le=65535), about("The server's port.")] = STANDARD_PORT
    name: Annotated[str | None, about("The name that spectators see.")] = None
    table: Annotated[str | None, about("Be paired only with one who gives the same word.")] = None
