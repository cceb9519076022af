"""What a server announces. Other servers are sloppy, so no line is an error."""

from dataclasses import dataclass

from poker.rules.cards import NUMBER_OF, Cards
from poker.rules.hands import Rank, rank_hand

Amount = int | float  # Ours are whole. Other servers also announce 7.5, NaN and Infinity.


@dataclass(frozen=True)
class Deal:
    room: str
    total: Amount
    cards: Cards

    @property
    def rank(self) -> Rank:
        return _rank(self.cards)


@dataclass(frozen=True)
class GameOver:
    room: str
    won: bool
    credits: Amount  # The share of the pot, or else the stake that was lost.


@dataclass(frozen=True)
class Seated:
    room: str
    player: str


@dataclass(frozen=True)
class Left:
    room: str
    player: str


@dataclass(frozen=True)
class TimeLeft:
    room: str
    seconds: float


@dataclass(frozen=True)
class Showdown:
    room: str
    player: str
    stake: Amount
    cards: Cards

    @property
    def rank(self) -> Rank:
        return _rank(self.cards)


@dataclass(frozen=True)
class UnknownLine:
    text: str


@dataclass(frozen=True)
class Disconnected:
    """An account has lost its connection, and the client is trying to get it back."""

    reason: str


@dataclass(frozen=True)
class Reconnected:
    """Deals that are still open follow. Results that were missed do not."""


Event = (
    Deal | GameOver | Seated | Left | TimeLeft | Showdown | UnknownLine | Disconnected | Reconnected
)


def parse_event(line: str) -> Event:
    try:
        match line.split():
            case ["GAME", "STARTED", room, total, *cards] | ["GAME_STARTED", room, total, *cards]:
                return Deal(room, _amount(total), tuple(cards))
            case ["GAME_WON" | "GAME_LOST" as verb, room, credits]:
                return GameOver(room, verb == "GAME_WON", _amount(credits))
            case ["SEATED", room, player]:
                return Seated(room, player)
            case ["LEFT", room, player]:
                return Left(room, player)
            case ["TIME", room, seconds] if 0 <= float(seconds) < 1e9:
                return TimeLeft(room, float(seconds))
            case ["SHOWDOWN", room, player, stake, *cards]:
                return Showdown(room, player, _amount(stake), tuple(cards))
    except ValueError:
        pass
    return UnknownLine(line)


def _amount(word: str) -> Amount:
    return int(word) if word.removeprefix("-").isdecimal() and len(word) <= 30 else float(word)


def _rank(cards: Cards) -> Rank:
    return rank_hand(NUMBER_OF.keys() & cards)
