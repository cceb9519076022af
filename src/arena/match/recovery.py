"""What a bot may still send after a fault, beside the answers that it owes.

The protocol tolerates one OK in answer to `error`, and one late turn after a time loss. Neither may
pass for the answer to a later question. An event that a state's row lacks changes nothing.
"""

from enum import Enum, auto


class Recovery(Enum):
    IN_STEP = auto()  # Nothing.
    OK_NEXT = auto()  # It was silent at `error`, so an OK before the next `start` answers that.
    OK_LATER = auto()  # It had answered ahead, so an OK is stray only where a turn is due.
    LATE = auto()  # The late turn and the OK, in either order.
    LATE_AFTER_OK = auto()  # Only the late turn.
    GARBLED = auto()  # Anything: nobody can tell where its next message begins.


class Cue(Enum):
    TIME_LOSS = auto()
    UNREADABLE = auto()
    ERROR_IN_SILENCE = auto()  # `error` goes out, and nothing of this bot's waits unread.
    ERROR_AFTER_ANSWER = auto()
    STRAY_OK = auto()
    LATE_ANSWER = auto()
    TURN = auto()
    START = auto()


_FAULTS = {
    Cue.TIME_LOSS: Recovery.LATE,
    Cue.UNREADABLE: Recovery.GARBLED,
    Cue.ERROR_IN_SILENCE: Recovery.OK_NEXT,
    Cue.ERROR_AFTER_ANSWER: Recovery.OK_LATER,
}
_CAUGHT_UP = {Cue.STRAY_OK: Recovery.IN_STEP, Cue.TURN: Recovery.IN_STEP}

TRANSITIONS: dict[Recovery, dict[Cue, Recovery]] = {
    Recovery.IN_STEP: _FAULTS,
    Recovery.OK_NEXT: _FAULTS | _CAUGHT_UP,
    Recovery.OK_LATER: _FAULTS | _CAUGHT_UP,
    Recovery.LATE: {
        Cue.STRAY_OK: Recovery.LATE_AFTER_OK,
        Cue.LATE_ANSWER: Recovery.OK_NEXT,
        Cue.UNREADABLE: Recovery.GARBLED,
    },
    Recovery.LATE_AFTER_OK: {
        Cue.LATE_ANSWER: Recovery.IN_STEP,
        Cue.UNREADABLE: Recovery.GARBLED,
        Cue.ERROR_IN_SILENCE: Recovery.LATE,
        Cue.ERROR_AFTER_ANSWER: Recovery.LATE,
    },
    Recovery.GARBLED: {Cue.START: Recovery.OK_LATER},
}
