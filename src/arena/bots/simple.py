"""The two levels that do not search. Both answer within a millisecond on any board."""

from random import Random

from arena.bots.grid import grid_of, indices
from arena.rules.position import Position, Turn

_DECISIVE = 100  # More than any difference in steps.
_GUESSES = 8


def random_turn(position: Position, random: Random) -> Turn:
    """Every legal turn is equally likely."""
    step = random.choice(position.legal_steps())
    for _ in range(_GUESSES):  # Far cheaper than listing the free cells of a large board.
        cell = divmod(random.randrange(position.size**2), position.size)
        if cell == position.me or (cell != step and position.is_free(cell)):
            return Turn(step, cell)
    return Turn(step, random.choice(position.legal_exclusions(step)))


def greedy_turn(position: Position, random: Random) -> Turn:
    """A turn that leaves the player the most steps, and its opponent the fewest."""
    grid = grid_of(position.size)
    free, me, opponent = grid.unpack(position)
    rated: dict[int, list[tuple[int, int]]] = {}
    for step in indices(grid.around[me] & free):
        after = free ^ 1 << step | 1 << me
        mine, theirs = grid.around[step] & after, grid.around[opponent] & after
        for exclusion in indices(theirs or 1 << me):
            kept = ~(1 << exclusion)
            rating = _rate((mine & kept).bit_count(), (theirs & kept).bit_count())
            rated.setdefault(rating, []).append((step, exclusion))
    return grid.turn(*random.choice(rated[max(rated)]))


def _rate(my_steps: int, their_steps: int) -> int:
    if not their_steps:
        return _DECISIVE
    return my_steps - their_steps if my_steps else -_DECISIVE
