"""The scenarios that may last a whole betting time. They run side by side."""

import contextlib

import trio

from gamehall.check.scoresheet import Failed, NotObserved
from poker.check.commands import open_game, require_game
from poker.check.games import CheckedRoom, Game
from poker.check.trial import Trial

DEFAULT_BET = 7
NO_DEFAULT = "a missing bet is not replaced by min_bet"
ONE_ROOM_ONLY = "the room, hand or bet is kept per connection, but must be kept per room and player"
_TRIES = 6  # One deal in eight has no pair, so this many in a row are as good as impossible.
_TRIES_FOR_NO_PAIR = 40  # Then one check in 200 sees none.
_ROOMS_AT_ONCE = 3
_HESITATION = 0.2  # As a share of the betting time.


async def _game_with_a_loser(trial: Trial, min_bet: int) -> Game:
    """Some servers say nothing when nobody wins, and a tie shows no stake."""
    for _ in range(_TRIES):
        game = await open_game(trial, min_bet)
        if not game.has_valid_hands or len(set(game.ranks.values())) > 1:
            return game
    raise NotObserved("no deal had a winner and a loser")


async def play_timed(trial: Trial, *, bettors: int) -> Game:
    """A game of two, in which the first `bettors` bet at once and the others never."""
    game = await _game_with_a_loser(trial, 2 if bettors == 2 else DEFAULT_BET)
    amounts = [3, 4] if bettors == 2 else [DEFAULT_BET + 2] * bettors
    # The worse hand bets first, so that a lone bet shows in what the other wins.
    order = sorted(game.deals, key=game.ranks.__getitem__) if game.has_valid_hands else game.deals
    await game.room.bet(game, dict(zip(order, amounts, strict=False)))
    if game.refusal is not None:
        raise NotObserved(f"a bet got {game.refusal.text}")
    await game.room.finish(game)
    return game


async def play_unwon_in_silence(trial: Trial) -> list[Game]:
    """Games in which nobody bets, dealt until one has no pair. At the tables everybody bets."""
    games: list[Game] = []
    with contextlib.suppress(Failed, NotObserved):
        while len(games) < _TRIES_FOR_NO_PAIR and not any(game.has_no_pair for game in games):
            games.append(await open_game(trial, DEFAULT_BET))
    for game in games:
        await game.room.finish(game)
    return games


async def play_after_early_end(trial: Trial) -> Game:
    """A game without bets, which follows one that ended partway through its time."""
    settings = trial.session.settings
    game = await open_game(trial)
    room, hesitation = game.room, _HESITATION * settings.bet_time
    await trio.sleep(hesitation)
    await room.bet(game, dict.fromkeys(game.deals, room.min_bet))
    await room.finish(game)
    if game.ended is None or game.ended - game.began > settings.earliest_timeout:
        raise NotObserved("the first game did not end early")
    if (following := await room.next_game(settings.answer_time)) is None:
        raise NotObserved("no second game was dealt")
    await room.finish(following)
    return following


def judge_early_end(game: Game, silent: Game | None) -> str:
    """`silent` shows how long the server really waits, whatever --bet-time says."""
    settings = game.room.trial.session.settings
    timeout = settings.earliest_timeout
    if silent is not None and silent.ended is not None:
        timeout = min(timeout, (silent.ended - silent.began) / 2)
    if len(game.bets) < 2 or game.last_bet - game.began > timeout / 2:
        raise NotObserved("the betting closed too soon to tell")
    if game.ended is not None and game.ended - game.last_bet <= settings.answer_time:
        if game.ended - game.began < timeout:
            return f"{max(game.ended - game.last_bet, 0):.3f} s after the last bet"
        if timeout < settings.earliest_timeout or game.ended - game.began < settings.bet_time * 0.9:
            raise NotObserved("the server's timeout is too short to tell")
    when = (
        "none came" if game.ended is None else f"they came {game.ended - game.last_bet:.1f} s later"
    )
    raise Failed(
        game.finding(
            "the results as soon as both players have bet",
            when,
            "only the timer ends a game; after each bet, check whether everyone has bet",
        )
    )


def judge_bet_time(silent: Game, half: Game, following: Game | None) -> str:
    """In `half` one of the two has bet, and in the others nobody."""
    settings = silent.room.trial.session.settings
    flag = "If the server was set to another time, pass that as --bet-time"
    for game in (silent, half):
        expected = f"the results {settings.bet_time:g} s after the deal, since a bet is missing"
        if game.ended is None:
            happened = f"none came within {settings.latest_timeout:g} s"
            raise Failed(game.finding(expected, happened, f"no timer ends the betting. {flag}"))
        if (lasted := game.ended - game.began) < settings.earliest_timeout:
            cause = (
                "the first bet ends the game; wait for all of them"
                if game is half
                else f"the timer is too short, or mixes up seconds and milliseconds. {flag}"
            )
            raise Failed(game.finding(expected, f"they came after {lasted:.1f} s", cause))
    if following is not None and following.ended is not None:
        lasted = following.ended - following.began
        if lasted < settings.earliest_timeout:
            cause = "the timer of the game before it still ran; cancel it when all have bet"
            happened = f"in the room's second game they came after {lasted:.1f} s"
            raise Failed(following.finding(expected, happened, cause, [*following.earlier()]))
    assert silent.ended is not None
    return f"{silent.ended - silent.began:.1f} s"


def shows_default_bet(silent: Game) -> bool:
    return any(not each.won and each.credits == DEFAULT_BET for each in silent.results.values())


def judge_default_bet(silent: Game) -> None:
    losses = [result.credits for result in silent.results.values() if not result.won]
    if not losses:
        raise NotObserved("no GAME_LOST came at the timeout")
    if any(credits is None or abs(credits) != DEFAULT_BET for credits in losses):
        raise Failed(
            silent.finding(
                f"GAME_LOST {DEFAULT_BET}, the room's min_bet, for a player who did not bet",
                "it lost " + ("no number" if losses[0] is None else f"{losses[0]:g}"),
                NO_DEFAULT,
            )
        )


async def several_rooms(trial: Trial) -> list[Game]:
    """One client holds a hand in each of three rooms, and only then bets in them."""
    common, *others = await trial.connect_several(1 + _ROOMS_AT_ONCE)
    games = []
    for other in others:
        room = CheckedRoom(trial, 1)
        await room.seat([other, common])
        games.append(await require_game(room))
    for amount, game in enumerate(games, start=2):
        await game.room.bet(game, {common.name: amount})
        in_time = game.last_bet - game.began < trial.session.settings.earliest_timeout
        if game.refusal is not None and in_time:
            happened = f"{common.name}'s bet of {amount} got {game.refusal.text}"
            raise Failed(game.finding("OK to one bet in each room", happened, ONE_ROOM_ONLY))
    for other, game in zip(others, games, strict=True):
        await game.room.bet(game, {other.name: 5})
    for game in games:
        await game.room.finish(game)
    if not all(game.sure for game in games):
        raise NotObserved("a game ended before all had bet")
    return games
