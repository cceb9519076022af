"""A fault in words, for the bot's author."""

from arena.check.blame import NO_EXIT, Slip
from arena.check.playing import Played
from arena.check.scenarios import SCENARIOS
from arena.match.faults import NEWLINE_HINT
from arena.match.results import FaultKind
from arena.rules.drawing import draw_board
from arena.rules.position import Position, cell_text
from gamehall.check.verdicts import Finding, last_lines

_GENERAL = ("handshake", "legal-turns")  # Any more exact cause is better than theirs.
_ONLY_EXITS = (
    "the bot excludes only cells next to the opponent, and none of those is free; "
    "then take any free cell, such as the one just left"
)


def finding(scenario: str, slip: Slip) -> Finding:
    played = slip.played
    return Finding(
        expected=_expected(slip),
        happened=_happened(slip),
        cause=_cause(scenario, slip),
        picture="" if slip.position is None else _picture(played, slip.position),
        transcript=played.transcript,
        output=last_lines(played.output),
    )


def _expected(slip: Slip) -> str:
    played, position = slip.played, slip.position
    where = f"id {played.trial.bot_id}, K = {played.trial.size}"
    if played.rounds:
        where += f", round {played.rounds[-1].number}"
    if position is None:
        return f'{{"status": "OK"}} in answer to {played.question} ({where})'
    steps = " or ".join(map(cell_text, position.legal_steps()))
    only = position.free_mask.bit_count() == 1
    exclusion = cell_text(position.me) if only else "a cell that is free after the step"
    return f"a step to {steps}, and the exclusion of {exclusion} ({where})"


def _happened(slip: Slip) -> str:
    text = slip.fault.message
    if slip.fault.received:
        text += f". It sent {slip.fault.received[:200].strip()}"
    return f"{text}. The bot {slip.played.ending}" if slip.played.ending else text


def _cause(scenario: str, slip: Slip) -> str:
    usual, exact = SCENARIOS[scenario].cause, _exact_cause(slip)
    if scenario == "in-time" and exact is not None:
        return f"{usual}. Or, {exact}"
    if scenario == NO_EXIT.scenario and _had_other_cells(slip):
        return _ONLY_EXITS
    if scenario not in _GENERAL:
        return usual
    is_late = slip.position is not None and len(slip.played.rounds[-1].turns) > 1
    if is_late and slip.fault.turn is None:  # It may have seen further than we do.
        return f"{exact or usual}. Often, {SCENARIOS['lost-position'].cause}"
    return exact or usual


def _had_other_cells(slip: Slip) -> bool:
    """Whether it found no exit to exclude, while more than the cell just left was free."""
    position = slip.position
    return NO_EXIT in slip.conditions and position is not None and len(position.free_cells()) > 1


def _exact_cause(slip: Slip) -> str | None:
    fault = slip.fault
    if fault.kind in (FaultKind.DISCONNECTED, FaultKind.CLIENT_ERROR):
        return "the bot crashed or gave up while it handled this message; its output may say where"
    if fault.hint == NEWLINE_HINT:  # It was tried with newlines too.
        return "the bot does not flush its output, or reads until the connection closes"
    if fault.kind is FaultKind.INVALID_INPUT and slip.position is not None:
        return fault.hint or 'a turn looks like {"move": [2, 2], "exclude": [4, 4]}'
    return _forgotten(slip) or fault.hint


def _forgotten(slip: Slip) -> str | None:
    """What the bot's board lacks, if the illegal turn shows it."""
    position, turn = slip.position, slip.fault.turn
    if position is None or turn is None:
        return None
    record, bot = slip.played.rounds[-1], slip.played.trial.bot_id
    is_step = slip.fault.kind is FaultKind.INVALID_MOVE
    cell = turn.step if is_step else turn.exclusion
    if is_step and max(abs(a - b) for a, b in zip(cell, position.me, strict=True)) > 1:
        has_moved = any(record.mover(index) == bot for index in range(len(record.turns)))
        return "the bot does not record its own step" if has_moved else None
    if cell == position.opponent:
        return 'the opponent\'s cell is not free; follow it through the "move" of each message'
    for index, earlier in enumerate(record.turns):
        if earlier.exclusion == cell:
            whose = "its own" if record.mover(index) == bot else "the opponent's"
            return f"the bot does not record {whose} exclusions, or does not look them up"
    return None


def _picture(played: Played, position: Position) -> str:
    marks = {position.me: "B", position.opponent: "O"} | dict.fromkeys(position.legal_steps(), "+")
    board = draw_board(position, played.trial.bot_id, marks=marks)
    return f"{board}\nB is the bot, O its opponent, # an excluded cell and + a legal step."
