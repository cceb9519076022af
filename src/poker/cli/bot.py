"""`poker bot`"""

from typing import Annotated

import click
import trio
from msgspec import Struct

from gamehall.cli.options import json_option, settings_options
from gamehall.cli.output import print_json
from gamehall.lifecycle import until_signal
from gamehall.settings import Count, Seconds, about
from gamehall.text import counted, printable
from poker.bots.bot import Bot
from poker.bots.levels import Level, make_bettor
from poker.cli.options import ClientSettings, connection
from poker.client.events import GameOver
from poker.rules.refusal import Refused
from poker.rules.stakes import Rule
from poker.settings import MIN_BET, Credits
from poker.wire.protocol import check_room_name


class BotSettings(Struct, frozen=True, kw_only=True):
    room: Annotated[
        tuple[str, ...], about("A room to play in, created if missing. Repeat it for more.")
    ] = ()
    games: Annotated[Count | None, about("Stop after this many games, over all rooms.")] = None
    min_bet: Annotated[Credits, about("Minimum bet of the rooms that it creates.")] = MIN_BET
    rule: Annotated[Rule, about("Rule of the rooms that it creates.")] = "original"
    level: Annotated[Level, about("How it bets. Only high stakes reward strong.")] = "minimum"
    think: Annotated[Seconds, about("Time to wait before each bet.")] = 0.0


@click.command()
@settings_options("settings", BotSettings)
@settings_options("client_settings", ClientSettings)
@json_option
def command(settings: BotSettings, client_settings: ClientSettings, as_json: bool) -> None:
    """Play in one or more rooms."""
    _check_rooms(settings.room)
    connecting = connection(client_settings)

    def report(result: GameOver, gain: float) -> None:
        if as_json:
            print_json({**vars(result), "net": gain})
        else:
            verb = "won" if result.won else "lost"
            click.echo(f"{printable(result.room)}: {verb} {result.credits} (net {gain:+})")

    async def play() -> None:
        async with connecting as client:
            bot = Bot(
                client,
                make_bettor(settings.level),
                games=settings.games,
                delay=lambda: settings.think,
                report=report,
            )
            await bot.sit_down(settings.room, settings.min_bet, settings.rule)
            click.echo(f"Seated in {', '.join(settings.room)}.", err=True)
            try:
                await bot.play()
            finally:
                click.echo(f"{counted(bot.games, 'game')}, net {bot.net:+}.", err=as_json)

    trio.run(until_signal, play)


def _check_rooms(rooms: tuple[str, ...]) -> None:
    if not rooms:
        raise click.UsageError("Say where to play, with --room NAME.")
    try:
        for room in rooms:
            check_room_name(room)
    except Refused as refusal:
        raise click.BadParameter(f"{refusal}.", param_hint="--room") from None
