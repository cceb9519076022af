"""The settings of a match and of the server."""

import secrets
from typing import Annotated, ClassVar, Literal, Self

from msgspec import Meta, Struct, structs

from arena.rules.position import MAX_SIZE, MIN_SIZE
from arena.wire import framing
from gamehall.launch.settings import LaunchSettings
from gamehall.settings import Count, Port, PositiveSeconds, Seconds, Seed, ServerSettings, about

STANDARD_PORT = 10000
DEFAULT_DB = "arena.db"

Size = Annotated[int, Meta(ge=MIN_SIZE, le=MAX_SIZE)]


class MatchSettings(Struct, frozen=True, kw_only=True):
    """Stored with every match, so a new field needs a default that means "as before"."""

    heading: ClassVar[str] = "Matches"

    size: Annotated[Size, about(f"Cells along a side, {MIN_SIZE} to {MAX_SIZE}.")] = 7
    rounds: Annotated[Count, about("Rounds in a match.")] = 2
    move_time: Annotated[Seconds, about("Free time for each turn.")] = 1.0
    bank: Annotated[Seconds, about("Time beyond that, per bot and round.")] = 10.0
    ack_time: Annotated[PositiveSeconds, about("Time to acknowledge init and start.")] = 10.0
    no_clock: Annotated[bool, about("Lift all time limits, for people and debuggers.")] = False
    newline: Annotated[bool, about("End messages with a newline, for bots that read lines.")] = (
        False
    )
    openings: Annotated[Literal["fixed", "random"], about("How start cells are chosen.")] = "fixed"
    seed: Annotated[Seed | None, about("Makes random openings repeatable.")] = None
    error_gap: Annotated[Seconds, about("Silence after an error, so it is read alone.")] = 0.1
    max_message: Annotated[Count, about("Bytes in one message from a bot.")] = framing.MAX_SIZE
    max_nesting: Annotated[
        Annotated[int, Meta(ge=2, le=200)], about("Levels of nesting in one message.")
    ] = framing.MAX_DEPTH

    def for_people(self) -> Self:
        """With time to think, and for a phone to wake."""
        return structs.replace(
            self,
            move_time=max(self.move_time, 30.0),
            bank=max(self.bank, 180.0),
            ack_time=max(self.ack_time, 180.0),
        )

    def seeded(self) -> Self:
        """These settings, with a fresh seed if random openings have none."""
        if self.openings == "random" and self.seed is None:
            return structs.replace(self, seed=secrets.randbits(48))
        return self


class BotLaunchSettings(LaunchSettings, frozen=True, kw_only=True):
    variable_prefix: ClassVar[str] = "ARENA"
    usual_port: ClassVar[int] = STANDARD_PORT

    port: Annotated[
        Port, about("The port that the bots have built in; 0 if they all read ARENA_PORT.")
    ] = STANDARD_PORT


class ArenaSettings(ServerSettings, frozen=True, kw_only=True):
    port: Annotated[Port, about("Port to listen on; 0 picks a free one.")] = STANDARD_PORT
    db: Annotated[str, about("File for the records; :memory: keeps nothing.")] = DEFAULT_DB
    opponent: Annotated[
        Literal["random", "greedy", "search", "strong"] | None,
        about("Give every arriving bot this built-in opponent."),
    ] = None
    once: Annotated[bool, about("Play one match, print its boards and result, and exit.")] = False
    demo: Annotated[bool, about("Keep built-in bots playing, slowly enough to watch.")] = False
