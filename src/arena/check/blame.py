"""Which scenario a fault belongs to.

Every turn is played under several conditions at once: an id, a size, perhaps a tight position.
A fault is put down to a condition under which the bot fails more often than not, and the
condition that explains the most comes first. So one bug is reported once, and in the right place.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arena.check.foresight import is_lost, loses_next
from arena.check.playing import Played, stale_after
from arena.check.scenarios import SCENARIOS
from arena.check.trials import USUAL_SIZE
from arena.match.referee import opening
from arena.match.results import Fault, FaultKind, RoundRecord
from arena.rules.position import Cell, Position
from arena.settings import MatchSettings


class Condition(NamedTuple):
    scenario: str
    variant: object = None


SINGLE_STEP = Condition("single-step")
LAST_EXCLUSION = Condition("last-exclusion")
NO_EXIT = Condition("last-exclusion", "the opponent has no exit left to exclude")
LOST = Condition("lost-position")
REUSED_CELL = Condition("fresh-board", "a cell that an earlier round excluded")
_HANDSHAKE = Condition("handshake")
_ANY_TURN = Condition("legal-turns")
_ORDER = list(
    dict.fromkeys(["last-exclusion", "single-step", "lost-position", *SCENARIOS])
)  # Breaks ties.


@dataclass(eq=False)
class Slip:
    """A fault, with the conditions under which it happened."""

    played: Played
    fault: Fault
    conditions: set[Condition]
    position: Position | None  # As the bot should have seen it, if a turn was due.


def _of_match(played: Played) -> set[Condition]:
    trial = played.trial
    conditions = {Condition(f"id-{trial.bot_id}")}
    if trial.size != USUAL_SIZE:
        conditions.add(Condition("sizes", trial.size))
    if trial.transit == "split":
        conditions.add(Condition("split-messages"))
    return conditions


def _of_start(played: Played, record: RoundRecord) -> set[Condition]:
    trial, conditions = played.trial, _of_match(played)
    if trial.starts and record.starts != opening(MatchSettings(size=trial.size), 1):
        conditions.add(Condition("start-cells", record.starts))
    if record.number > 1:
        conditions.add(Condition("fresh-board", min(record.number, 3)))
        if (before := trial.plans[record.number - 2]) in ("blunder", "spoil"):
            conditions.add(Condition("own-error" if before == "spoil" else "opponent-error"))
        if trial.transit == "joined":
            conditions.add(Condition("joined-messages"))
    return conditions


def _of_round(played: Played, record: RoundRecord) -> set[Condition]:
    order = "moving-first" if record.first == played.trial.bot_id else "moving-second"
    return _of_start(played, record) | {_ANY_TURN, Condition(order)}


def _of_position(position: Position, *, lost: bool) -> set[Condition]:
    holds = {
        SINGLE_STEP: len(position.legal_steps()) == 1,
        LAST_EXCLUSION: position.free_mask.bit_count() == 1,
        LOST: lost,
    }
    return {condition for condition in holds if holds[condition]}


def successes(played: Played) -> Iterator[Condition]:
    """A condition for each round that went well under it, or for each such turn."""
    if any(exchange.question == "move" for exchange in played.exchanges):
        yield _HANDSHAKE
    stale: set[Cell] = set()
    for record in played.rounds:
        if not record.faults:
            yield from _of_round(played, record)
        fresh = set(record.starts)
        positions = record.positions(played.trial.size)
        for index, (position, turn) in enumerate(zip(positions, record.turns, strict=False)):
            if record.mover(index) == played.trial.bot_id:
                yield from _of_position(position, lost=loses_next(position))
                if _leaves_no_exit(position, turn.step) and not _is_next_to_opponent(position):
                    yield NO_EXIT
                if set(turn) & (stale - fresh):
                    yield REUSED_CELL
            fresh.add(turn.step)
        stale = stale_after(stale, record)


def _slip(played: Played, fault: Fault) -> Slip:
    if not played.rounds:
        return Slip(played, fault, {_HANDSHAKE} | _of_match(played), None)
    record = played.rounds[-1]
    if played.question == "start":
        return Slip(played, fault, {_HANDSHAKE} | _of_start(played, record), None)
    *_, position = record.positions(played.trial.size)
    conditions = _of_round(played, record) | _of_position(position, lost=is_lost(position))
    if record.number > 1 and played.rounds[0].turns[1:]:
        conditions.add(REUSED_CELL)
    if len(record.turns) > 1:  # The bot has got past the opening.
        conditions -= {Condition("moving-first"), Condition("moving-second")}
    if fault.turn is not None:  # A well-formed turn shows that the message was read.
        conditions = {each for each in conditions if not SCENARIOS[each.scenario].only_warns}
    if _had_no_exit_to_exclude(position, fault):
        conditions.add(NO_EXIT)
    cleared = set(_cleared(played, fault))
    return Slip(played, fault, {c for c in conditions if c.scenario not in cleared}, position)


def _leaves_no_exit(position: Position, step: Cell) -> bool:
    """The cell just left does not count, since many bots overlook it."""
    return set(position.free_neighbours(position.opponent)) <= {step}


def _is_next_to_opponent(position: Position) -> bool:
    return max(abs(a - b) for a, b in zip(position.me, position.opponent, strict=True)) == 1


def _had_no_exit_to_exclude(position: Position, fault: Fault) -> bool:
    """Many bots exclude only the opponent's exits, and have no choice left when those are gone."""
    if fault.turn is None:
        return any(_leaves_no_exit(position, step) for step in position.legal_steps())
    return fault.kind is FaultKind.INVALID_EXCLUSION and _leaves_no_exit(position, fault.turn.step)


def successes_before_no_exit(played: Played) -> set[Condition]:
    """A round that went well up to its very last turn has still shown its other conditions."""
    if played.fault is None or NO_EXIT not in _slip(played, played.fault).conditions:
        return set()
    record = played.rounds[-1]
    return _of_round(played, record) if len(record.turns) >= 2 else set()


def _cleared(played: Played, fault: Fault) -> Iterator[str]:
    """The scenarios that cannot explain `fault`, given the legal turns that came before it."""
    record, size = played.rounds[-1], played.trial.size
    if len(record.turns) >= 4:  # Two of them its own, so it knew where it stood.
        yield from ("id-1", "id-2", "start-cells")
    if size < USUAL_SIZE and len(record.turns) >= 2:
        # A bot that takes this board for a larger one goes wrong by naming a cell beyond it.
        named = [part for cell in fault.turn or () for part in cell]
        if all(0 <= part < size for part in named):
            yield "sizes"


def _hits_a_taken_cell(slip: Slip) -> bool:
    """No size, id or start cell explains this: the bot was told of that cell in this round."""
    position, turn = slip.position, slip.fault.turn
    if position is None or turn is None:
        return False
    taken = set(position.excluded_cells())
    if slip.played.rounds[-1].turns:
        taken.add(position.opponent)
    if slip.fault.kind is FaultKind.INVALID_EXCLUSION:
        return turn.exclusion in taken | {turn.step}
    distance = max(abs(a - b) for a, b in zip(turn.step, position.me, strict=True))
    return distance == 1 and turn.step in taken


def _is_at_the_end(slip: Slip) -> bool:
    return LAST_EXCLUSION in slip.conditions or NO_EXIT in slip.conditions


def _is_slow(slip: Slip, move_time: float) -> bool:
    """As opposed to stuck: earlier turns have drawn on the bank."""
    if slip.fault.kind is not FaultKind.TIME:
        return False
    return any(seconds > move_time for seconds in think_times(slip.played))


def think_times(played: Played) -> list[float]:
    if played.trial.transit == "split":
        return []  # They include the checker's pauses.
    return [
        seconds
        for record in played.rounds
        for index, seconds in enumerate(record.think_times)
        if record.mover(index) == played.trial.bot_id
    ]


def _by_default(slip: Slip) -> str:
    """For a fault under conditions that the bot has met on other occasions."""
    if slip.position is None:
        return "fresh-board" if len(slip.played.rounds) > 1 else "handshake"
    if slip.fault.kind is FaultKind.TIME:
        return "in-time"
    if NO_EXIT in slip.conditions:
        return NO_EXIT.scenario
    tight = [c.scenario for c in (LAST_EXCLUSION, LOST, SINGLE_STEP) if c in slip.conditions]
    return tight[0] if tight and slip.fault.turn is None else "legal-turns"


def _prime_suspect(slips: Sequence[Slip], met: Counter[Condition]) -> tuple[str, list[Slip]] | None:
    failed = Counter(condition for slip in slips for condition in slip.conditions)
    for general in (_HANDSHAKE, _ANY_TURN):
        if met[general]:  # These hold for every fault, and would hide a more exact cause.
            del failed[general]
    suspects = failed - met
    scores: Counter[str] = Counter()
    for scenario in {condition.scenario for condition in suspects}:
        own = {condition for condition in suspects if condition.scenario == scenario}
        scores[scenario] = sum(bool(slip.conditions & own) for slip in slips)
        scores[scenario] -= sum(met[condition] for condition in own)
    if not scores:
        return None
    best = min(scores, key=lambda scenario: (-scores[scenario], _ORDER.index(scenario)))
    blamed = {condition for condition in suspects if condition.scenario == best}
    return best, [slip for slip in slips if slip.conditions & blamed]


def blame(all_played: Sequence[Played], move_time: float) -> dict[str, Slip]:
    """The first fault of each scenario that has one."""
    # Counted by match, as faults are: a match ends at its first.
    met = Counter(condition for played in all_played for condition in set(successes(played)))
    slips = [_slip(played, played.fault) for played in all_played if played.fault is not None]
    blamed: dict[str, Slip] = {}

    def put_down(scenario: str, some: list[Slip]) -> None:
        if scenario == NO_EXIT.scenario:  # A fault with many free cells shows the cause best.
            some = sorted(some, key=lambda slip: LAST_EXCLUSION in slip.conditions)
        for slip in some:
            is_silence = scenario == "legal-turns" and slip.fault.kind is FaultKind.TIME
            blamed.setdefault("in-time" if is_silence else scenario, slip)
            slips.remove(slip)

    put_down("in-time", [slip for slip in slips if _is_slow(slip, move_time)])
    careless = [slip for slip in slips if _hits_a_taken_cell(slip)]
    if not all(_is_at_the_end(slip) for slip in careless):
        put_down("legal-turns", sorted(careless, key=_is_at_the_end))
    while (best := _prime_suspect(slips, met)) is not None:
        put_down(*best)
    for slip in list(slips):
        put_down(_by_default(slip), [slip])
    return blamed
