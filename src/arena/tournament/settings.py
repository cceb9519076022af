"""The settings of tournaments and duels. This module is light, so that `--help` stays quick."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from arena.settings import STANDARD_PORT
from shared.settings import Count, Port, PositiveSeconds, about

Limit = Annotated[int, Meta(ge=1, le=10**9)]
Format = Literal["round-robin", "swiss", "knockout", "gauntlet"]


class LaunchSettings(Struct, frozen=True, kw_only=True):
    """Stored with every tournament, so a new field needs a default that means "as before"."""

    sandbox: Annotated[
        Literal["auto", "bwrap", "none"],
        about("Isolate builds and bots with bubblewrap; auto does if it can."),
    ] = "auto"
    mount: Annotated[
        tuple[str, ...], about("A path that sandboxed bots may read. Can be repeated.")
    ] = ()
    port: Annotated[
        Port, about("The port that the bots have built in; 0 if they all read ARENA_PORT.")
    ] = STANDARD_PORT
    start_time: Annotated[PositiveSeconds, about("Time for a bot to connect.")] = 10.0
    build_time: Annotated[PositiveSeconds, about("Time for a build.")] = 300.0
    max_memory: Annotated[Limit, about("Megabytes of memory for one bot.")] = 1024
    max_processes: Annotated[Limit, about("Processes and threads for one bot.")] = 256
    max_disk: Annotated[Limit, about("Megabytes that one bot may write to files.")] = 256
    max_output: Annotated[Limit, about("Bytes kept of what a bot prints in one match.")] = 8192


class PlaySettings(Struct, frozen=True, kw_only=True):
    jobs: Annotated[
        Annotated[int, Meta(ge=1, le=10_000)] | None,
        about("Matches at once. By default every thinking bot has a core."),
    ] = None
    nodes: Annotated[
        Count | None,
        about("Positions a turn for the built-in search and strong bots."),
    ] = None


class TournamentSettings(Struct, frozen=True, kw_only=True):
    format: Annotated[Format, about("Who plays whom.")] = "round-robin"
    stages: Annotated[
        Count | None, about("Stages of a Swiss tournament. By default log2(bots) + 2.")
    ] = None
    against: Annotated[
        tuple[str, ...],
        about("A bot that all others meet in a gauntlet. By default those of --with."),
    ] = ()
    anchor: Annotated[
        str | None, about("A bot, as NAME or NAME=ELO, whose rating is fixed (at 0).")
    ] = None
    redo: Annotated[
        tuple[str, ...], about("Play this bot's matches again, as after a resubmission.")
    ] = ()


class ClusterSettings(Struct, frozen=True, kw_only=True):
    cluster: Annotated[
        str | None, about("Play on the workers of this Dask scheduler: an address or its file.")
    ] = None
    tls_ca_file: Annotated[str | None, about("The cluster's certificate authority.")] = None
    tls_cert: Annotated[str | None, about("This machine's certificate for the cluster.")] = None
    tls_key: Annotated[str | None, about("Its key, unless --tls-cert contains it.")] = None
