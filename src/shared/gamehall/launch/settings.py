"""How students' programs are run. This module is light, so that `--help` stays quick."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from gamehall.settings import Port, PositiveSeconds, about

Limit = Annotated[int, Meta(ge=1, le=10**9)]

FOR_GRADES = ("graded", "api", "run_as")  # The settings that other commands do not have.
FOR_PLAY = ("sandbox", "mount", "fetch")  # Those that a person who plays her own bot may need.


class LaunchSettings(Struct, frozen=True, kw_only=True):
    """Stored with every tournament, so a new field needs a default that means "as before"."""

    heading: ClassVar[str] = "Building and running"
    # Each game adds these, and its own `port`. A program finds its server in PREFIX_HOST and _PORT.
    variable_prefix: ClassVar[str]
    usual_port: ClassVar[int]

    sandbox: Annotated[
        Literal["auto", "bwrap", "none"],
        about("Isolate builds and bots with bubblewrap; auto does if it can."),
    ] = "auto"
    mount: Annotated[
        tuple[str, ...], about("A path that sandboxed bots may read. Can be repeated.")
    ] = ()
    fetch: Annotated[bool, about("Download the libraries that projects ask for.")] = False
    port: Port = 0
    start_time: Annotated[PositiveSeconds, about("Time for a bot to connect.")] = 10.0
    build_time: Annotated[PositiveSeconds, about("Time for a build.")] = 300.0
    max_memory: Annotated[Limit, about("Megabytes of memory for one bot.")] = 1024
    max_processes: Annotated[Limit, about("Processes and threads for one bot.")] = 256
    max_disk: Annotated[Limit, about("Megabytes that one bot may write to files.")] = 256
    max_output: Annotated[Limit, about("Bytes kept of what a bot prints in one match.")] = 8192
    graded: bool = False  # Then programs find nothing of ours but the APIs. It has no flag.
    api: Annotated[bool, about("Let programs import Gamehall's documented Python API.")] = True
    run_as: Annotated[
        str | None, about("With --sandbox none, and as root: run programs as this user.")
    ] = None

    @property
    def limits(self) -> dict[str, float]:
        """What must stay the same throughout a tournament, which may move to other machines."""
        names = ("start_time", "max_memory", "max_processes", "max_disk")
        return {name: getattr(self, name) for name in names}
