"""`arena bot`"""

from typing import Annotated, Any

import click
from msgspec import Struct
from msgspec.structs import asdict

from arena.bots.levels import LEVELS, Level, fallback_notice, make_strategy
from arena.cli.options import ClientSettings
from arena.client.api import run_bot
from arena.rules.position import Cell, Position, Strategy
from gamehall.cli.options import settings_options
from gamehall.settings import Count, PositiveSeconds, Seed, about

_RESULTS = {
    "win": "The bot won the match.",
    "loss": "The bot lost the match.",
    "draw": "The match was a draw.",
    None: "The server ended the match after a fault.",
}


class BotSettings(Struct, frozen=True, kw_only=True):
    think: Annotated[
        PositiveSeconds | None,
        about("Time for each turn. By default it suits the standard clock of 1 s and a 10 s bank."),
    ] = None
    nodes: Annotated[
        Count | None, about("Positions to search each turn: the same play on every machine.")
    ] = None
    seed: Annotated[Seed | None, about("Makes the bot's random choices repeatable.")] = None


@click.command()
@click.option(
    "--level", type=click.Choice(LEVELS), default="search", show_default=True, help="Its strength."
)
@settings_options("settings", BotSettings)
@settings_options("client", ClientSettings)
def command(level: Level, settings: BotSettings, client: ClientSettings) -> None:
    """Play one match on a server with a built-in bot, whose name is by default its level.

    --think and --nodes are for the levels search and strong. Given both, a search ends at
    whichever it meets first.
    """
    strategy = make_strategy(level, think=settings.think, seed=settings.seed, nodes=settings.nodes)
    if level == "strong":
        strategy = _telling_of_fallback(strategy)
    where: dict[str, Any] = {**asdict(client), "name": client.name or level}
    click.echo(_RESULTS[run_bot(strategy, **where)])


def _telling_of_fallback(strategy: Strategy) -> Strategy:
    """The board's size is not known before the server has told it."""
    told = False

    def choose(position: Position) -> tuple[Cell, Cell]:
        nonlocal told
        if not told and (notice := fallback_notice(position.size)):
            click.echo(notice, err=True)
            told = True
        return strategy(position)

    return choose
