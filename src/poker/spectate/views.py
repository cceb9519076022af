"""Rooms and games as spectators get them. Only `secrets=True` shows an open game's cards."""

import msgspec

from poker.rules.cards import NUMBER_OF
from poker.rules.hands import rank_hand
from poker.rules.results import GameRecord, SeatRecord
from poker.rules.table import Hand
from poker.server.observer import RoomState


def room_view(room: RoomState, *, secrets: bool = False) -> dict[str, object]:
    table = room.table
    return {
        "name": room.name,
        "min_bet": table.min_bet,
        "rule": table.rule,
        "pot": table.pot,
        "seats": [player.name for player in table.seats],
        "hands": [_hand_view(player.name, hand, secrets) for player, hand in table.hands.items()],
        "started": room.started if table.hands else None,
    }


def _hand_view(player: str, hand: Hand, secrets: bool) -> dict[str, object]:
    view: dict[str, object] = {
        "player": player,
        "has_bet": hand.bet_ms is not None,
        "left": hand.left,
    }
    if secrets:
        view |= {"cards": hand.cards, "stake": hand.stake}
    return view


def game_view(game: GameRecord) -> dict[str, object]:
    """A game that is over."""
    seats = [_seat_view(seat) for seat in game.seats]
    return {**msgspec.structs.asdict(game), "pot": game.pot, "seats": seats}


def _seat_view(seat: SeatRecord) -> dict[str, object]:
    rank = rank_hand(seat.cards)
    winning = [card for card in seat.cards if seat.payout and NUMBER_OF[card] == rank.number]
    return {**msgspec.structs.asdict(seat), "rank": str(rank), "winning_cards": winning}
