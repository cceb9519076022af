"""The faults that every game with matches has, and their words."""

from gamehall.contest.results import NOT_BUILT, NOT_STARTED

INVALID_INPUT = "invalid input"
INVALID_MOVE = "invalid move"
TIME = "time limit exceeded"
DISCONNECTED = "disconnected"

# The `detail` of a bot that never came, by its column.
ABSENCES = {NOT_BUILT: "the bot could not be built", NOT_STARTED: "the bot did not start"}
_WITHHELD = "The details are on that bot's own page."


def lateness(allowance: float, took: float | None) -> str:
    """The `detail` of a loss on time. `took` is `None` while there is no answer."""
    when = "no answer came within" if took is None else f"the answer took {took:.3f} s, more than"
    return f"{when} the {allowance:.3f} s that its free time and bank allowed"


def detail_for_others(detail: str) -> str:
    """A fault's detail may quote the bot, and so is for its author and for staff."""
    return detail if detail in ABSENCES.values() else _WITHHELD
