"""Which hand wins, and how a pot is split."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from poker.rules.cards import NUMBER_OF

_GROUPS = {2: "pair of", 3: "three", 4: "four"}


class Rank(NamedTuple):
    """A hand's best group of equal numbers. A higher rank compares greater."""

    size: int
    number: int

    def __str__(self) -> str:
        return f"{_GROUPS[self.size]} {self.number}s" if self.size else "no pair"


NO_PAIR = Rank(0, 0)
_RANKS = {size: [Rank(size, number) for number in range(14)] for size in _GROUPS}


def rank_hand(cards: Iterable[str]) -> Rank:
    """The rank of distinct cards such as `["13G", "13R", ...]`. Any other card is a KeyError."""
    counts = [0] * 14
    best = NO_PAIR
    for card in cards:
        number = NUMBER_OF[card]
        size = counts[number] = counts[number] + 1
        if size > 1 and _RANKS[size][number] > best:
            best = _RANKS[size][number]
    return best


def split_pot(pot: int, ranks: Sequence[Rank]) -> list[int]:
    """Each hand's share in whole credits. What the shares leave of `pot` carries over."""
    best = max(ranks)
    share = 0 if best == NO_PAIR else pot // ranks.count(best)
    return [share if rank == best else 0 for rank in ranks]
