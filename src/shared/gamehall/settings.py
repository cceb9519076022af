"""The settings that both games have. Each field is also a flag, a variable and a TOML key."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

MAX_SECONDS = 10_000_000  # Over a hundred days, and safe to add to any clock.
COURSE_PORT = 8000

Port = Annotated[int, Meta(ge=0, le=65535)]
Count = Annotated[int, Meta(ge=1, le=10**15)]
Seconds = Annotated[float, Meta(ge=0, le=MAX_SECONDS)]
PositiveSeconds = Annotated[float, Meta(gt=0, le=MAX_SECONDS)]
Seed = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]


def about(text: str) -> Meta:
    """The help text of a setting."""
    return Meta(description=text)


class LogSettings(Struct, frozen=True, kw_only=True):
    heading: ClassVar[str] = "Logs"

    log_format: Annotated[
        Literal["json", "text"] | None, about("By default text on a terminal, else JSON lines.")
    ] = None
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], about("The least severe lines to log.")
    ] = "info"


class ServerSettings(Struct, frozen=True, kw_only=True):
    """Each game's server adds its `port`, its `db` and its own limits."""

    heading: ClassVar[str] = "The server"

    host: Annotated[str, about("Address to listen on; 0.0.0.0 lets other machines in.")] = (
        "localhost"
    )
    drain_time: Annotated[Seconds, about("Time for running play to finish after a stop.")] = 3.0
    max_connections: Annotated[Count, about("Clients connected at once.")] = 16_000
    max_per_address: Annotated[
        Count, about("Clients connected at once from one other machine.")
    ] = 256
    max_outbox: Annotated[Count, about("Unsent bytes at which a client is dropped.")] = 256 * 1024
