"""What a game adds to the standings.

A guest can give credits away, so only games between accounts count. It can also leave credits
in a pot for a friend to pick up, so what guests' games carried over counts for nobody.
"""

from msgspec import Struct

from poker.rules.results import GameRecord
from poker.wire.names import is_guest


class AccountStanding(Struct, frozen=True):
    player: str
    games: int
    wins: int
    net: int


def score_game(game: GameRecord, guest_credits: int) -> tuple[list[AccountStanding], int]:
    """Each account's gain, and the `guest_credits` in the pot that the game carries out."""
    for seat in game.seats:
        if is_guest(seat.player):
            return [], game.carried_out
    share = (game.pot - guest_credits) // max(1, len(game.winners))
    gains = [
        AccountStanding(
            seat.player, 1, int(seat.payout > 0), (share if seat.payout else 0) - seat.stake
        )
        for seat in game.seats
    ]
    return gains, min(guest_credits, game.carried_out)
