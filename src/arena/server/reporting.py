"""What the log says about matches: a line a round, and the whole story of a fault."""

import logging

import structlog

from arena.match.match import Match
from arena.match.results import Fault, RoundRecord
from arena.rules.drawing import draw_board

log = structlog.get_logger()


def log_fault(fault: Fault, **context: object) -> None:
    extras = {"received": fault.received, "hint": fault.hint}
    log.warning(
        "fault",
        kind=fault.kind.value,
        reason=fault.message,
        **{key: value for key, value in extras.items() if value is not None},
        **context,
    )


def log_round(match: Match, record: RoundRecord) -> None:
    if log.is_enabled_for(logging.DEBUG):
        _log_turns(match, record)
    for fault in record.faults:
        *_, position = record.positions(match.referee.settings.size)
        log_fault(
            fault,
            match=match.id,
            round=record.number,
            turn=len(record.turns) + 1,
            player=fault.player,
            name=match.players[fault.player - 1],
            board=draw_board(position, record.mover(len(record.turns))),
        )
    log.info(
        "round ended",
        match=match.id,
        round=record.number,
        winner=record.winner,
        ending=record.ending,
        turns=len(record.turns),
    )


def _log_turns(match: Match, record: RoundRecord) -> None:
    for played, (turn, seconds) in enumerate(zip(record.turns, record.think_times, strict=True)):
        log.debug(
            "turn",
            match=match.id,
            round=record.number,
            player=record.mover(played),
            move=list(turn.step),
            exclude=list(turn.exclusion),
            seconds=seconds,
        )
