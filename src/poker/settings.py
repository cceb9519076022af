"""What `poker serve` can be told."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from gamehall.launch.settings import LaunchSettings, Limit
from gamehall.settings import Count, Port, PositiveSeconds, Seconds, Seed, ServerSettings, about
from poker.rules.stakes import Rule

PORT = 3000
MIN_BET = 10  # For the rooms that our own clients create.
DEFAULT_DB = "poker.db"

# Balances are stored in 64 bits, which leaves room for millions of the largest bets.
Credits = Annotated[int, Meta(ge=1, le=10**12)]


class PokerLaunchSettings(LaunchSettings, frozen=True, kw_only=True):
    variable_prefix: ClassVar[str] = "POKER"
    usual_port: ClassVar[int] = PORT

    port: Port = PORT
    # A check has up to 300 connections, and many servers give each a thread or two.
    max_processes: Annotated[Limit, about("Processes and threads for one program.")] = 2048


class PokerSettings(ServerSettings, frozen=True, kw_only=True):
    port: Annotated[Port, about("Port to listen on; 0 picks a free one.")] = PORT
    db: Annotated[str, about("File of records; :memory: keeps nothing.")] = DEFAULT_DB
    bet_time: Annotated[PositiveSeconds, about("Time to bet after a deal.")] = 30.0
    pause: Annotated[Seconds, about("Time between two games in a room.")] = 1.0
    max_bet: Annotated[Credits, about("The largest bet.")] = 1_000_000_000
    stack: Annotated[
        Credits | None, about("Give each new player this many credits, and allow no debt.")
    ] = None
    rule: Annotated[Rule, about("With high-stakes, every new room has that rule.")] = "original"
    total_credits: Annotated[
        Literal["pot", "balance"], about("What the total in GAME STARTED stands for.")
    ] = "pot"
    seed: Annotated[Seed | None, about("Make deals repeatable, and so predictable.")] = None
    demo: Annotated[bool, about("Keep built-in bots playing, slowly enough to watch.")] = False
    trace: Annotated[bool, about("Log every line in and out, without secrets.")] = False
    no_registration: Annotated[bool, about("Let only existing accounts log in.")] = False
    login_delay: Annotated[Seconds, about("Longest wait imposed after wrong passwords.")] = 4.0
    empty_room_time: Annotated[
        PositiveSeconds, about("Time after which an empty room is removed.")
    ] = 3600.0
    max_rooms: Annotated[Count, about("Rooms on the server.")] = 16_000
    max_rooms_per_connection: Annotated[Count, about("Rooms that one client sits in.")] = 256
    max_rooms_per_address: Annotated[Count, about("Rooms created from one other machine.")] = 1024
    max_accounts: Annotated[Count, about("Registered accounts.")] = 100_000
    max_line: Annotated[int, Meta(ge=512, le=2**20), about("Bytes in a client's line.")] = 4096
