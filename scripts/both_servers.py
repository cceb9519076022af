"""Both servers in one process, with built-in bots playing and one page. `demo.py` runs this."""

import contextlib
import os
import sys
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from pathlib import Path

import click
import trio

import arena.server.demo
import arena.server.server
import poker.server.demo
import poker.server.server
from arena.settings import STANDARD_PORT, ArenaSettings, MatchSettings
from arena.spectate.section import ArenaSection
from gamehall.errors import GamehallError, leaves
from gamehall.lifecycle import serve_until_stopped
from gamehall.logs import logging_to_stderr
from gamehall.net.addresses import is_loopback, reachable_host
from gamehall.settings import LogSettings
from gamehall.storage.files import IN_MEMORY
from gamehall.web.server import open_web
from gamehall.web.settings import USUAL_PORT
from poker.settings import PORT, PokerSettings
from poker.spectate.section import PokerSection
from poker.spectate.settings import PokerWebSettings

PAUSE = 5.0  # Between two games of cards, so that the page shows both a showdown and the betting.
PORTS = click.IntRange(0, 65535)


@dataclass
class BothServers:
    matches: arena.server.server.ArenaServer
    rooms: poker.server.server.PokerServer

    async def drain(self) -> None:
        """Nothing is kept, so nothing is worth waiting for."""

    async def play(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(arena.server.demo.run_demo, self.matches)
            nursery.start_soon(poker.server.demo.run_demo, self.rooms)


@contextlib.asynccontextmanager
async def open_both(
    host: str, arena_port: int, poker_port: int, web: PokerWebSettings
) -> AsyncIterator[BothServers]:
    async with contextlib.AsyncExitStack() as stack:
        with _naming_flag("--arena-port"):
            arena_settings = ArenaSettings(host=host, port=arena_port, db=IN_MEMORY)
            matches = await stack.enter_async_context(
                arena.server.server.open_server(arena_settings, MatchSettings())
            )
        arena_section = ArenaSection(matches, play=True)
        with _naming_flag("--poker-port"):
            poker_settings = PokerSettings(host=host, port=poker_port, db=IN_MEMORY, pause=PAUSE)
            rooms = await stack.enter_async_context(poker.server.server.open_server(poker_settings))
        sections = [arena_section, PokerSection(rooms, web)]
        page = await stack.enter_async_context(open_web(web, host, sections))
        click.echo(_welcome(page.url, host, matches.port, rooms.port))
        yield BothServers(matches, rooms)


@contextlib.contextmanager
def _naming_flag(flag: str) -> Iterator[None]:
    """A server's own advice is to use --port, which this script does not have."""
    try:
        yield
    except GamehallError as error:
        raise GamehallError(str(error).replace("--port", flag)) from None


def _welcome(url: str, host: str, arena_port: int, poker_port: int) -> str:
    where = "" if is_loopback(host) else f" --host {reachable_host(host)}"
    to_arena = where + ("" if arena_port == STANDARD_PORT else f" --port {arena_port}")
    to_poker = where + ("" if poker_port == PORT else f" --port {poker_port}")
    commands = Path(sys.executable).parent
    return f"""
Gamehall is open. Watch and play at {url}

Join from another terminal, with the commands in {commands}:
  arena play{to_arena}   play Kutyaszorító against the next to connect to port {arena_port}
  arena bot{to_arena}    be that opponent; your own bot works too
  poker play{to_poker}   sit down to EASYPOKER on port {poker_port}

Nothing is stored. Ctrl-C stops it.
"""


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.option("--host", default="localhost", help="0.0.0.0 lets other machines in.")
@click.option("--arena-port", type=PORTS, default=STANDARD_PORT, metavar="N", help="For bots.")
@click.option("--poker-port", type=PORTS, default=PORT, metavar="N", help="For card players.")
@click.option("--web", type=PORTS, default=USUAL_PORT, metavar="N", help="For the page.")
def main(host: str, arena_port: int, poker_port: int, web: int) -> None:
    """Run both servers with built-in bots playing, and one page. Port 0 picks a free one.

    With --course, it runs a course site instead.
    """
    settings = PokerWebSettings(
        web=web, play=True, referee_token=os.environ.get("POKER_REFEREE_TOKEN")
    )

    async def serve() -> None:
        both = open_both(host, arena_port, poker_port, settings)
        await serve_until_stopped(both, drain_time=0, alongside=BothServers.play)

    try:
        with logging_to_stderr(LogSettings(log_level="warning" if sys.stderr.isatty() else "info")):
            trio.run(serve)
    except* GamehallError as errors:
        failure = click.ClickException(str(next(leaves(errors))))
    else:
        return
    raise failure


if __name__ == "__main__":
    main(prog_name="demo.py")
