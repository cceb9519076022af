"""The four commands and their refusals. These scenarios are quick, and run one after another."""

from gamehall.check.scoresheet import NotObserved
from poker.check.client import CheckClient
from poker.check.games import CheckedRoom, Game
from poker.check.messages import AnswerMessage, ResultMessage
from poker.check.trial import Trial

MAX_PLAYERS = 6
_MIN_BET = 3


async def create_room(trial: Trial) -> None:
    await CheckedRoom(trial, _MIN_BET).create(await trial.connect())
    if trial.session.has_newlines is False:
        trial.session.readings["line ends"] = "messages end without a newline"


async def two_clients(trial: Trial) -> None:
    for client in await trial.connect_several(2):
        await CheckedRoom(trial, _MIN_BET).create(client)


async def join_room(trial: Trial) -> None:
    creator, joiner = await trial.connect_several(2)
    room = CheckedRoom(trial, _MIN_BET)
    await room.create(creator)
    await room.require_join(joiner)


async def deal(trial: Trial) -> None:
    """The creator does not join here, so a hand for it shows that creating seats it."""
    session, (creator, first, second) = trial.session, await trial.connect_several(3)
    room = CheckedRoom(trial, _MIN_BET)
    await room.create(creator)
    await room.require_join(first)
    await trial.until(lambda: room.holds_deal(creator), min(0.5, session.settings.bet_time / 10))
    dealt_alone = room.holds_deal(first)
    if not room.holds_deal(creator):
        await room.join(second)
        await trial.until(
            lambda: room.holds_deal(creator) or room.holds_deal(second),
            session.settings.answer_time,
        )
    if dealt_alone and not room.holds_deal(creator):
        raise trial.failure(
            "no deal before a room has two players",
            f"{first.name} was dealt a hand while alone in the room",
            "the test on the number of players is missing, or off by one",
        )
    session.creator_is_seated = room.holds_deal(creator)
    room.players = [creator if session.creator_is_seated else second, first]
    await require_game(room)
    session.readings["CREATE_ROOM"] = (
        "also seats the creator" if session.creator_is_seated else "does not seat the creator"
    )


async def require_game(room: CheckedRoom) -> Game:
    seconds = room.trial.session.settings.answer_time
    if (game := await room.next_game(seconds)) is not None:
        return game
    without = " and ".join(each.name for each in room.players if not room.holds_deal(each))
    raise room.trial.failure(
        "GAME STARTED for both players as soon as the second has joined",
        f"{without} got no deal within {seconds:g} s",
        "the server waits for more than two players, tells only one of them, or does not flush",
    )


async def open_game(trial: Trial, min_bet: int = _MIN_BET) -> Game:
    room = CheckedRoom(trial, min_bet)
    await room.seat(await trial.connect_several(2))
    return await require_game(room)


def require_open(game: Game) -> None:
    """A refusal proves nothing, and an acceptance neither, once the betting may have closed."""
    session = game.room.trial.session
    if session.now() - game.began > session.settings.earliest_timeout:
        raise NotObserved("the betting closed too soon to try")


async def bet(trial: Trial) -> None:
    for amount, cause in [
        (_MIN_BET + 1, "the newline is still attached to the amount, or the seat is not found"),
        (_MIN_BET, "the comparison with min_bet is off by one: min_bet itself is allowed"),
    ]:
        game = await open_game(trial)
        answer = await game.room.players[0].ask("BET", game.room.name, amount)
        if not answer.ok:
            require_open(game)
            expected = f"OK to a bet of {amount} in a room whose min_bet is {_MIN_BET}"
            raise trial.failure(expected, f"the answer was: {answer.text}", cause)
    again = await game.room.players[0].ask("BET", game.room.name, _MIN_BET + 1)
    trial.session.readings["a second BET"] = _taken(again)


async def leave_room(trial: Trial) -> None:
    leaver, first, second = await trial.connect_several(3)
    room = CheckedRoom(trial, _MIN_BET)
    await room.seat([leaver])
    if not (answer := await leaver.ask("LEAVE_ROOM", room.name)).ok:
        raise trial.failure(
            "OK to LEAVE_ROOM from a player in the room",
            f"the answer was: {answer.text}",
            "the command is not implemented, or the player is looked up wrongly",
        )
    room.players.clear()
    if not (await room.join(first)).ok:
        trial.session.readings["an empty room"] = "is removed at once"
        return
    await room.join(second)
    await trial.until(
        lambda: room.holds_deal(leaver) or room.holds_deal(second),
        trial.session.settings.answer_time,
    )
    await leaver.ask("CREATE_ROOM", trial.session.new_room_name(), 1)  # Its deal would come first.
    if room.holds_deal(leaver):
        raise trial.failure(
            "no deal for a player who has left",
            f"{leaver.name} was dealt a hand after its LEAVE_ROOM",
            "LEAVE_ROOM answers OK, but does not remove the player from the room",
        )


async def _refuse(client: CheckClient, line: str, what: str, cause: str) -> None:
    answer = await client.ask(*line.split())
    if answer.ok:
        raise client.conversation.failure(f"ERROR for {what}", f"{line} got OK", cause)


def _taken(answer: AnswerMessage) -> str:
    return "is accepted" if answer.ok else "is refused"


async def create_refusals(trial: Trial) -> None:
    first, second = await trial.connect_several(2)
    room = CheckedRoom(trial, _MIN_BET)
    await room.create(first)
    cause = "the new room replaces the old one; look the name up first"
    await _refuse(second, f"CREATE_ROOM {room.name} 5", "a name that is taken", cause)
    line = f"CREATE_ROOM {trial.session.new_room_name()} many"
    cause = "min_bet is not checked; atoi and parseInt do not fail on a word"
    await _refuse(second, line, "a min_bet that is no number", cause)


async def join_refusals(trial: Trial) -> None:
    client, session = await trial.connect(), trial.session
    line, cause = f"JOIN_ROOM {session.new_room_name()}", "looking a room up creates it"
    await _refuse(client, line, "a room that does not exist", cause)
    room = CheckedRoom(trial, _MIN_BET)
    await room.seat([client])
    again = await room.join(client)
    if again.ok and await trial.until(lambda: room.holds_deal(client), 0.5):
        raise trial.failure(
            "one seat for a client that joins twice",
            f"{client.name} joined twice, and was dealt a game against itself",
            "JOIN_ROOM does not check whether the client is in the room already",
            "A client that joins twice gets only one seat",
        )
    session.readings["joining twice"] = _taken(again)


async def leave_refusals(trial: Trial) -> None:
    creator, outsider = await trial.connect_several(2)
    line, cause = f"LEAVE_ROOM {trial.session.new_room_name()}", "the room is not looked up"
    await _refuse(outsider, line, "a room that does not exist", cause)
    room = CheckedRoom(trial, _MIN_BET)
    await room.create(creator)
    answer = await outsider.ask("LEAVE_ROOM", room.name)
    trial.session.readings["leaving without a seat"] = _taken(answer)


async def bet_refusals(trial: Trial) -> None:
    game = await open_game(trial)
    room, player, outsider = game.room.name, game.room.players[0], await trial.connect()
    for client, line, what, cause in [
        (outsider, f"BET {trial.session.new_room_name()} 5", "a room that does not exist",
         "the room is not looked up"),
        (outsider, f"BET {room} 5", "a bet by a client that is not in the room",
         "BET does not check that the client has a seat"),
        (player, f"BET {room} {_MIN_BET - 1}", f"a bet below the min_bet of {_MIN_BET}",
         "the bet is not compared with min_bet"),
        (player, f"BET {room} many", "a bet that is no number",
         "the amount is not checked; NaN is neither below nor above min_bet"),
    ]:  # fmt: skip
        await _refuse(client, line, what, cause)
    require_open(game)


async def seventh_player(trial: Trial) -> None:
    *six, seventh = await trial.connect_several(MAX_PLAYERS + 1)
    room = CheckedRoom(trial, _MIN_BET)
    began = trial.session.now()
    await room.seat(six)
    if len(room.players) == 2:
        trial.session.readings["joining during a game"] = "is refused"
        raise NotObserved("the server lets nobody join during a game")
    full = len(room.players) == MAX_PLAYERS
    if full and not (await room.join(seventh)).ok:
        return
    has_ended = any(isinstance(m, ResultMessage) for each in six for m in each.inbox[room.name])
    if has_ended or trial.session.now() - began > trial.session.settings.earliest_timeout:
        raise NotObserved("a game ended while the room was filling")
    raise trial.failure(
        f"OK for {MAX_PLAYERS} players, and ERROR for the seventh",
        "the seventh got OK" if full else f"player number {len(room.players) + 1} was refused",
        f"the limit of {MAX_PLAYERS} players is missing, or off by one",
    )
