"""Garbage and abrupt disconnects. One input at a time, so that a death names its cause.

Only survival is asked for. A server may refuse a bad line, ignore it or close that connection.
"""

import contextlib
from collections.abc import Awaitable, Callable

import trio

from gamehall.check.scoresheet import Failed, NotObserved
from gamehall.text import counted
from poker.check.commands import open_game
from poker.check.games import Game
from poker.check.session import CheckSession
from poker.check.trial import Trial

_SETTLE = 0.2  # Seconds in which a crash gets to end the process, before we look.
_GARBAGE = [
    b"DANCE now\n",
    b"\n",
    b"CREATE_ROOM\n",
    b"CREATE_ROOM lonely\n",
    b"JOIN_ROOM\n",
    b"LEAVE_ROOM\n",
    b"BET\n",
    b"BET lonely\n",
    b"CREATE_ROOM ROOM -5\n",
    b"CREATE_ROOM ROOM 99999999999999999999999\n",
    b"JOIN_ROOM ROOM and more\r\n",
    b"\xff\xfe\x00\x80 not text\n",
    b"JOIN_ROOM " + b"x" * 20_000 + b"\n",
]


async def _require_service(session: CheckSession) -> None:
    await trio.sleep(_SETTLE)
    noticed = session.now()
    await session.require_alive()
    if not await session.serves_newcomers():
        await session.close(session.clients[1:])  # It may only be full.
        if not await session.serves_newcomers():
            raise session.death(noticed)


async def garbage(session: CheckSession) -> str:
    await _require_service(session)
    for line in _GARBAGE:
        client = await Trial(session, audited=False).connect()
        await client.send(line.replace(b" ROOM", b" " + session.new_room_name().encode()))
        await _require_service(session)
    return counted(len(_GARBAGE), "bad line")


async def _close_quietly(trial: Trial) -> None:
    await (await trial.connect()).close()


async def _close_within_a_line(trial: Trial) -> None:
    client = await trial.connect()
    await client.send(b"JOIN_RO")
    await trio.sleep(_SETTLE)
    await client.drop()


async def _reset_before_the_deal(trial: Trial) -> None:
    """A socket that is closed with an answer unread ends in a reset."""
    client, room = await trial.connect(), trial.session.new_room_name()
    await client.ask("CREATE_ROOM", room, 1)
    client.reading.cancel()
    await client.send(f"JOIN_ROOM {room}\n".encode())
    await trio.sleep(_SETTLE)
    await client.drop()
    await _require_service(trial.session)
    await (await trial.connect()).ask("JOIN_ROOM", room)


async def _drop_after_betting(trial: Trial) -> None:
    game = await open_game(trial)
    leaver, stayer = game.room.players
    await leaver.ask("BET", game.room.name, game.room.min_bet)
    await leaver.drop()
    await _require_service(trial.session)
    await stayer.ask("BET", game.room.name, game.room.min_bet)


async def _leave_during_a_game(trial: Trial) -> None:
    game = await open_game(trial)
    for player in game.room.players:
        await player.ask("LEAVE_ROOM", game.room.name)


async def _drop_before_betting(trial: Trial) -> None:
    """The result is written to a dead socket, perhaps only at the timeout."""
    game = await open_game(trial)
    leaver, stayer = game.room.players
    await leaver.drop()
    await _require_service(trial.session)
    await stayer.ask("BET", game.room.name, game.room.min_bet)
    await _await_end(game)


async def _await_end(game: Game) -> None:
    trial, stayer = game.room.trial, game.room.players[1]
    patience = trial.session.settings.bet_time + 1
    await trial.until(lambda: stayer.inbox[game.room.name] or stayer.ended, patience)


async def disconnects(session: CheckSession, *, can_play: bool) -> str:
    ways: list[Callable[[Trial], Awaitable[None]]] = [_close_quietly, _close_within_a_line]
    if can_play:
        ways += [_reset_before_the_deal, _drop_after_betting]
        ways += [_leave_during_a_game, _drop_before_betting]
    tried = 0
    for way in ways:
        if session.has_been_full:
            await session.close(session.clients[1:])
        # What is answered is not the point here.
        with contextlib.suppress(Failed, NotObserved):
            await way(Trial(session, audited=False))
            tried += 1
        await _require_service(session)
    await session.close(session.clients[1:])
    await _require_service(session)
    if tried < len(ways) or not can_play:
        raise NotObserved(f"it survived {tried} ways of leaving, but not all could be tried")
    return counted(tried, "way")
