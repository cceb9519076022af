"""Judging the cards that were dealt, and who was told a result."""

from collections import Counter
from collections.abc import Sequence

from gamehall.check.scoresheet import Failed, NotObserved
from gamehall.text import counted
from poker.check.games import Game
from poker.rules.cards import HAND_SIZE, NUMBER_OF

SERIES = 3  # The original's "three rounds" can be read as three deals.


def judge_cards(games: Sequence[Game]) -> str:
    if not games:
        raise NotObserved("no game was dealt")
    for game in games:
        for name, deal in game.deals.items():
            _judge_hand(game, name, deal.cards)
        cards = Counter(card for deal in game.deals.values() for card in deal.cards)
        card, times = cards.most_common(1)[0]
        if times > 1 and game.sure:
            cause = "each hand comes from a deck of its own; deal all hands from one shuffled deck"
            raise Failed(game.finding("no card twice in a game", f"{card} is in two hands", cause))
    return counted(sum(len(game.deals) for game in games), "hand")


def _judge_hand(game: Game, name: str, cards: Sequence[str]) -> None:
    expected = "six different cards, each a number from 1 to 13 and then R, G, A or V, as in 13G"
    if len(cards) != HAND_SIZE:
        happened = f"{name} got {counted(len(cards), 'word')} after the total"
        cause = "the hand has the wrong size, or its cards are not separated by spaces"
    elif invalid := [card for card in cards if card not in NUMBER_OF]:
        happened, cause = f"{name} got {invalid[0]}", _misspelling(invalid[0])
    elif len(set(cards)) < HAND_SIZE:
        happened = f"{name} holds {Counter(cards).most_common(1)[0][0]} twice"
        cause = "cards are drawn at random without being removed from the deck"
    else:
        return
    raise Failed(game.finding(expected, happened, cause))


def _misspelling(card: str) -> str:
    if card[:-1] in ("0", "14"):
        return "the numbers are off by one: they run from 1 to 13"
    if f"{card[:-1]}R" in NUMBER_OF:
        return "the colours are the Romanian initials R, G, A and V, in capitals"
    return "a card is its number and then its colour, with nothing around them"


def reports_once_per_series(games: Sequence[Game]) -> bool:
    """Whether results follow only every third deal, which hides the single deals' winners."""
    ended = [game for game in games if game.sure and game.ended is not None]
    told = [game for game in ended if game.results]
    return bool(told) and all(game.number % SERIES == SERIES - 1 for game in told)


def judge_results(games: Sequence[Game], readings: dict[str, str]) -> str:
    sure = [game for game in games if game.sure]
    if reports_once_per_series(games):
        readings["results"] = "come once, after a series of three deals"
        sure = [game for game in sure if game.number % SERIES == SERIES - 1]
    if not sure:
        raise NotObserved("no game was played to its end")
    for game in sure:
        judge_delivery(game)
        if game.has_no_pair and game.is_even:
            readings["when nobody wins"] = "all get GAME_LOST" if game.results else "no result"
    return counted(len(sure), "game")


def judge_delivery(game: Game) -> None:
    expected = "one GAME_WON or GAME_LOST for each player who was dealt a hand, and for no other"
    if game.strays:
        name, _ = game.strays[0]
        if name in game.deals:
            happened = f"{name} got a second result"
            cause = "the timer is not cancelled when a game ends early, or results are sent twice"
        else:
            happened = f"{name} got a result without a hand"
            cause = "results go to everyone in the room, also to those who joined after the deal"
        raise Failed(game.finding(expected, happened, cause))
    missing = [name for name in game.deals if name not in game.results]
    may_be_unwon = game.has_no_pair or not game.has_valid_hands
    if missing and (game.results or not may_be_unwon):
        cause = (
            "only the winners or only the losers are told"
            if game.results
            else "the game never ends, or the server waits for bets from players without a hand"
            * (game.ended is None)
        )
        raise Failed(game.finding(expected, f"{', '.join(missing)} got no result", cause))
