"""The two scenarios that the high-stakes rule adds.

Where all stakes are equal, that rule is the original one. So the cards are judged in those games,
and the other games are judged here.
"""

import dataclasses
from collections.abc import Callable, Sequence

from gamehall.check.scoresheet import Failed, NotObserved
from gamehall.text import counted
from poker.check.commands import open_game, require_open
from poker.check.games import Game
from poker.check.trial import Trial
from poker.rules.stakes import HIGHEST_MULTIPLE

_MIN_BET = 2  # Small, for servers that give each player only so many credits.
_LIMIT = HIGHEST_MULTIPLE * _MIN_BET
_GAMES_TO_TELL = 4  # In fewer, the highest bet may have had the best hand by mere chance.


async def bet_limit(trial: Trial) -> None:
    for amount, word, cause in [
        (_LIMIT + 1, "ERROR", f"the bet is not compared with {HIGHEST_MULTIPLE} times min_bet"),
        (_LIMIT, "OK", f"the limit is too low: {HIGHEST_MULTIPLE} times min_bet is still allowed"),
    ]:
        game = await open_game(trial, _MIN_BET)
        answer = await game.room.players[0].ask("BET", game.room.name, amount)
        require_open(game)
        if answer.ok != (word == "OK"):
            expected = f"{word} to a bet of {amount} in a room whose min_bet is {_MIN_BET}"
            raise trial.failure(expected, f"the answer was: {answer.text}", cause)


def judge_highest_bet(games: Sequence[Game], judge_cards: Callable[[Game], None] | None) -> str:
    """`judge_cards` is there if the server compares hands rightly when the stakes are equal."""
    uneven = [
        game
        for game in games
        if game.sure and game.has_valid_hands and game.ended is not None and not game.is_even
    ]
    # A missing result is another scenario's fault, unless the server thinks that nobody has won.
    known = [game for game in uneven if len(game.results) in (0, len(game.deals))]
    for game in sorted(known, key=lambda each: len(each.deals)):
        if len(game.contestants) == 1:
            _judge_lone_bet(game)
        else:
            _judge_shared_bet(game, judge_cards)
    telling = sum(
        max(game.ranks[name] for name in game.contestants) < max(game.ranks.values())
        for game in known
    )
    if telling < _GAMES_TO_TELL:
        raise NotObserved(f"only in {counted(telling, 'game')} did the best hand bet less")
    return counted(len(known), "game")


def _went_to(game: Game) -> str:
    return f"it went to {' and '.join(sorted(game.winners)) or 'nobody'}"


def _judge_lone_bet(game: Game) -> None:
    if game.winners != game.contestants:
        cause = (
            "the bets are not compared; the only highest bet wins, whatever the other hands are"
            if game.winners
            else "a pair is asked for; the only highest bet wins without one"
        )
        expected = f"the game goes to {game.contestants[0]}, whose bet is the highest"
        raise Failed(game.finding(expected, _went_to(game), cause))


def _judge_shared_bet(game: Game, judge_cards: Callable[[Game], None] | None) -> None:
    expected = f"the cards of {' and '.join(game.contestants)} decide, whose bets are the highest"
    if not set(game.winners) <= set(game.contestants):
        cause = "the hands of those who have bet less are compared too"
        raise Failed(game.finding(expected, _went_to(game), cause))
    if judge_cards is not None:
        deals = {name: game.deals[name] for name in game.contestants}
        try:
            judge_cards(dataclasses.replace(game, deals=deals))
        except Failed:
            cause = "among equal highest bets the cards must decide, as they do when all are equal"
            raise Failed(game.finding(expected, _went_to(game), cause)) from None
