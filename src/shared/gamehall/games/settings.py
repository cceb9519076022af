"""The settings of a game of one's own. This module is light, so that `--help` stays quick."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from gamehall.launch.settings import LaunchSettings
from gamehall.settings import Count, PositiveSeconds, Seconds, Seed, about

# The playouts of each level for one move, the weakest first.
PLAYOUTS = {"random": None, "search": 50, "strong": 500}

KEYWORD = "legal"  # No bot does without this key of its input.


class OwnMatchSettings(Struct, frozen=True, kw_only=True):
    """Stored with every match, so a new field needs a default that means "as before"."""

    heading: ClassVar[str] = "Matches"

    # Once the game is read, this is its `Definition.key`, so no result outlives a change of rules.
    game: Annotated[str, about("The game: FILE.py or openspiel:NAME.")] = ""
    rounds: Annotated[Count, about("Rounds in a match.")] = 2
    move_time: Annotated[Seconds, about("Free time for each move.")] = 1.0
    bank: Annotated[Seconds, about("Time beyond that, per bot and round.")] = 10.0
    no_clock: Annotated[bool, about("Lift all time limits, for debuggers.")] = False
    openings: Annotated[
        Literal["fixed", "random"], about("Whether a game without dice begins with random moves.")
    ] = "random"
    seed: Annotated[Seed | None, about("Makes the dice and the openings repeatable.")] = None
    max_moves: Annotated[
        Annotated[int, Meta(ge=1, le=100_000)], about("A round is drawn after so many moves.")
    ] = 2000


class PipedLaunchSettings(LaunchSettings, frozen=True, kw_only=True):
    variable_prefix: ClassVar[str] = "GAMEHALL"
    usual_port: ClassVar[int] = 0  # These bots have none.

    start_time: Annotated[PositiveSeconds, about("Time for a bot to begin reading.")] = 10.0
