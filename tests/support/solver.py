"""Isola by brute force, on the rules alone, to hold the engine against."""

import functools

from arena.rules.position import Outcome, Position


@functools.cache
def solve(position):
    """The outcome for the player to move with best play, and how many turns that takes."""
    if outcome := position.outcome():
        return outcome, 0
    replies = [solve(position.play(turn)) for turn in position.legal_turns()]
    if wins := [turns for outcome, turns in replies if outcome is Outcome.LOSS]:
        return Outcome.WIN, min(wins) + 1
    return Outcome.LOSS, max(turns for _, turns in replies) + 1


def random_position(random, size, free, *, window=None):
    """An unfinished position with `free` free cells, all in one square `window` cells wide."""
    window = min(window or size, size)
    cells = [divmod(index, size) for index in range(size * size)]
    while True:
        top, left = (random.choice([0, size - window]) for _ in range(2))
        inside = [(r, c) for r, c in cells if 0 <= r - top < window and 0 <= c - left < window]
        me, opponent, *kept = random.sample(inside, min(free + 2, len(inside)))
        excluded = set(cells) - {me, opponent, *kept}
        position = Position.of(size, me=me, opponent=opponent, excluded=excluded)
        if position.outcome() is None:
            return position


def drawn(*rows):
    """A position from a picture: M moves, O is its opponent, # is excluded."""
    cells = {(r, c): symbol for r, row in enumerate(rows) for c, symbol in enumerate(row)}
    where = {symbol: cell for cell, symbol in cells.items()}
    excluded = [cell for cell, symbol in cells.items() if symbol == "#"]
    return Position.of(len(rows), me=where["M"], opponent=where["O"], excluded=excluded)
