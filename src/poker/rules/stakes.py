"""A room's rule: how much may be bet, and who contests the pot."""

from collections.abc import Sequence
from typing import Literal, Protocol, get_args

from poker.rules.cards import Cards
from poker.rules.hands import NO_PAIR, rank_hand, split_pot

Rule = Literal["original", "high-stakes"]

RULES: tuple[Rule, ...] = get_args(Rule)
HIGHEST_MULTIPLE = 10  # Of the minimum, under the high-stakes rule.


class Staked(Protocol):
    @property
    def cards(self) -> Cards: ...
    @property
    def stake(self) -> int: ...
    @property
    def left(self) -> bool: ...


def contestants(hands: Sequence[Staked], rule: Rule) -> list[bool]:
    """For each of `hands`, whether it can win."""
    if rule == "original":
        return [not hand.left for hand in hands]
    highest = max((hand.stake for hand in hands if not hand.left), default=0)
    return [not hand.left and hand.stake == highest for hand in hands]


def payouts(pot: int, hands: Sequence[Staked], rule: Rule) -> list[int]:
    if rule == "original":
        return split_pot(pot, [NO_PAIR if hand.left else rank_hand(hand.cards) for hand in hands])
    contesting = contestants(hands, rule)
    if sum(contesting) == 1:
        return [pot * contests for contests in contesting]
    pairs = zip(hands, contesting, strict=True)
    return split_pot(pot, [rank_hand(h.cards) if contests else NO_PAIR for h, contests in pairs])
