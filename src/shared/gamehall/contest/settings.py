"""The settings of tournaments and duels. This module is light, so that `--help` stays quick."""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from gamehall.ranking.pairing import Format
from gamehall.settings import Count, PositiveSeconds, about
from gamehall.web.settings import WebSettings


class PlaySettings(Struct, frozen=True, kw_only=True):
    heading: ClassVar[str] = "Playing"

    jobs: Annotated[
        Annotated[int, Meta(ge=1, le=10_000)] | None,
        about("Matches at once. By default every thinking bot has a core."),
    ] = None
    nodes: Annotated[
        Count | None,
        about("The effort a turn of the levels search and strong: positions, or playouts."),
    ] = None


class GradingPlaySettings(PlaySettings, frozen=True, kw_only=True):
    class_rounds: Annotated[Count, about("Rounds that each bot plays against classmates.")] = 100


class TournamentSettings(Struct, frozen=True, kw_only=True):
    heading: ClassVar[str] = "The tournament"

    format: Annotated[Format, about("Who plays whom.")] = "round-robin"
    stages: Annotated[
        Count | None, about("Stages of a Swiss tournament. By default log2(bots) + 2.")
    ] = None
    matches: Annotated[
        Count | None, about("Of an adaptive tournament. By default enough to equal a round robin.")
    ] = None
    time: Annotated[
        PositiveSeconds | None,
        about("After so long, an adaptive tournament begins no more matches."),
    ] = None
    seed_from: Annotated[
        str | None, about("Seed a knockout by these earlier standings: a folder or its CSV file.")
    ] = None
    top: Annotated[
        Annotated[int, Meta(ge=2)] | None, about("With --seed-from: only so many of the best play.")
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
    heading: ClassVar[str] = "Clusters"

    cluster: Annotated[
        str | None, about("Play on the workers of this Dask scheduler: an address or its file.")
    ] = None
    tls_ca_file: Annotated[str | None, about("The cluster's certificate authority.")] = None
    tls_cert: Annotated[str | None, about("This machine's certificate for the cluster.")] = None
    tls_key: Annotated[str | None, about("Its key, unless --tls-cert contains it.")] = None


class LiveSettings(WebSettings, frozen=True, kw_only=True):
    host: Annotated[str, about("Address for --web; 0.0.0.0 lets others watch.")] = "localhost"
    stay: Annotated[bool, about("With --web: keep the final standings up until Ctrl-C.")] = False
