"""Finding out what the total in GAME STARTED stands for. The original does not say."""

import itertools
from collections.abc import Callable, Sequence

from gamehall.check.scoresheet import Hindered, NotObserved
from poker.check.amounts import Pot, pots
from poker.check.games import CheckedRoom, Game

_LONGEST_CARRY = 12  # Games.


def _is_pot(pot: Pot, total: float, *, antes: bool = False) -> bool:
    """Whether the pot goes to the next game or the next series is judged elsewhere."""
    total -= pot.game.room.min_bet * len(pot.game.deals) if antes else 0
    recent = itertools.islice(pot.game.earlier(), _LONGEST_CARRY)
    unwon = [sum(game.stakes.values()) for game in recent if not game.winners]
    sums = [0, *itertools.accumulate(unwon)]
    runs = {high - low for low, high in itertools.combinations_with_replacement(sums, 2)}
    return any(0 <= total - carried <= pot.remainder for carried in runs | {pot.carried})


def _is_balance(before: Game, name: str, total: float) -> bool:
    result, stake = before.results.get(name), before.stakes[name]
    change = total - (before.deals[name].total or 0)
    if result is None or not before.winners:
        return change in (0, -stake)
    if not result.won:
        return change <= -stake
    return any(abs(change - (result.credits or 0) + own) < 1 for own in (0, stake))


def _is_own_stake(before: Game, name: str, total: float) -> bool:
    return total - before.stakes[name] in (0, before.deals[name].total) or total == 0


def reading_of_total(rooms: Sequence[CheckedRoom]) -> str | None:
    """`None` if no known reading fits every deal."""
    known = [pot for room in rooms for pot in pots(room)]
    deals = [(pot, n, d.total) for pot in known for n, d in pot.game.deals.items()]
    totals = [(pot, name, total) for pot, name, total in deals if total is not None]
    if not totals:
        raise Hindered("no game with a total was played to its end")
    sequels = [
        (before, name, total)
        for pot, name, total in totals
        if (before := pot.game.previous) is not None and name in before.deals
    ]
    if not any(total for _, _, total in totals):
        if not any(pot.carried and not pot.may_be_lost for pot in known):
            raise NotObserved("it was always 0, and no pot was carried")
        return "the stakes so far, which is 0 at every deal"
    readings: dict[str, Callable[[], bool]] = {
        "the pot carried into the game": lambda: all(_is_pot(p, t) for p, _, t in totals),
        "the room's min_bet": lambda: all(t == p.game.room.min_bet for p, _, t in totals),
        "the pot, with min_bet from each player": lambda: all(
            _is_pot(p, t, antes=True) for p, _, t in totals
        ),
        "the player's balance": lambda: bool(sequels) and all(_is_balance(*s) for s in sequels),
        "the player's stakes": lambda: bool(sequels) and all(_is_own_stake(*s) for s in sequels),
    }
    found = next((reading for reading, fits in readings.items() if fits()), None)
    if found is None and not sequels:
        raise NotObserved("no player was dealt twice")
    return found
