"""Rooms and games as spectators get them. Only `secrets=True` shows an open game's cards."""

import msgspec

from poker.rules.cards import NUMBER_OF
from poker.rules.hands import rank_hand
from poker.rules.results import GameRecord, SeatRecord
from poker.rules.stakes import contestants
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
        "away": [
            {"player": player.name, "until": player.away_until}
            for player in table.seats
            if player.away
        ],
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
    seats = [_seat_view(seat, game) for seat in game.seats]
    return {**msgspec.structs.asdict(game), "pot": game.pot, "seats": seats}


def _seat_view(seat: SeatRecord, game: GameRecord) -> dict[str, object]:
    rank = rank_hand(seat.cards)
    contesting = contestants(game.seats, game.rule)
    # Under high stakes the only highest bet wins, and its cards are never compared.
    cards_decided = game.rule == "original" or sum(contesting) > 1
    winning = []
    if seat.payout and cards_decided:
        winning = [card for card in seat.cards if NUMBER_OF[card] == rank.number]
    return {
        **msgspec.structs.asdict(seat),
        "rank": str(rank),
        "winning_cards": winning,
        "outbid": not seat.left and not contesting[game.seats.index(seat)],
    }
