"""The deck. A card is the text that stands for it on the wire, such as `13G`."""

import math
from random import Random

COLOURS = {"R": "red", "G": "yellow", "A": "blue", "V": "green"}
NUMBER_OF = {f"{number}{colour}": number for number in range(1, 14) for colour in COLOURS}
DECK = tuple(NUMBER_OF)
HAND_SIZE = 6
_POSSIBLE_DEALS = [math.perm(len(DECK), count) for count in range(len(DECK) + 1)]

Cards = tuple[str, ...]


def deal_hands(players: int, random: Random) -> list[Cards]:
    """Hands from a shuffled deck.

    One draw picks among all possible deals, which is as fair as a draw per card and asks the
    system's generator far less often.
    """
    needed = players * HAND_SIZE
    draw = random.randrange(_POSSIBLE_DEALS[needed])
    deck = list(DECK)
    dealt = []
    for left in range(len(DECK), len(DECK) - needed, -1):
        draw, index = divmod(draw, left)
        dealt.append(deck.pop(index))
    return [tuple(dealt[start : start + HAND_SIZE]) for start in range(0, needed, HAND_SIZE)]
