"""`gamehall serve`"""

import importlib.util
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import click
from msgspec import Meta, Struct

from gamehall.cli.courses import course_argument, read_course
from gamehall.cli.options import GroupedCommand, settings_options
from gamehall.errors import GamehallError
from gamehall.logs import logging_to_stderr
from gamehall.settings import COURSE_PORT, LogSettings, Port, about

_DRAIN_TIME = 10.0  # For uploads that are arriving.


class ServeSettings(Struct, frozen=True, kw_only=True):
    heading: ClassVar[str] = "The site"

    host: Annotated[str, about("Address to listen on; 0.0.0.0 lets other machines in.")] = (
        "localhost"
    )
    port: Annotated[Port, about("Port to listen on; 0 picks a free one.")] = COURSE_PORT
    tls_cert: Annotated[
        str | None, about("PEM file with the site's certificate and its chain.")
    ] = None
    tls_key: Annotated[str | None, about("Its key, unless --tls-cert contains it.")] = None
    cluster: Annotated[
        str | None,
        about("Play the ladder on this Dask scheduler's workers: an address or its file."),
    ] = None
    jobs: Annotated[
        Annotated[int, Meta(ge=1, le=10_000)] | None, about("Cores for students' programs.")
    ] = None
    sandbox: Annotated[
        Literal["bwrap", "none"], about("With none, students' programs can do all that you can.")
    ] = "bwrap"


@click.command(cls=GroupedCommand, common="--host --port --tls-cert --tls-key")
@course_argument
@settings_options("site", ServeSettings)
@settings_options("logs", LogSettings)
def command(folder: Path, site: ServeSettings, logs: LogSettings) -> None:
    """Run the site of COURSE, and check and rank what is handed in."""
    if not all(map(importlib.util.find_spec, ("starlette", "hypercorn", "python_multipart"))):
        raise GamehallError("The site needs Gamehall's `course` extra: pip install '.[course]'")
    import trio

    from gamehall.course.serving import open_course, tls_context
    from gamehall.course.worker import Instructions
    from gamehall.lifecycle import serve_until_stopped

    if site.tls_key and not site.tls_cert:
        raise click.UsageError("--tls-key goes with --tls-cert.")
    course = read_course(folder, sandbox=site.sandbox, with_files=True)
    tls = tls_context(site.tls_cert, site.tls_key) if site.tls_cert else None
    instructions = Instructions(
        str(course.folder), course.text, site.sandbox, site.cluster, site.jobs, logs
    )
    with logging_to_stderr(logs):
        opening = open_course(course, instructions, site.host, site.port, tls)
        trio.run(lambda: serve_until_stopped(opening, drain_time=_DRAIN_TIME))
