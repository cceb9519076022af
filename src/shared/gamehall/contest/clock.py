"""Charging a bot for its own time, and none of the server's.

A busy server may read an answer long after it came. So a turn ends when the kernel received the
answer, which it stamps on the data. Those stamps exist only on the wall clock.
"""


def think_time(*, asked_at: float, arrived_at: float, waited: float) -> float:
    """Seconds from a question to the arrival of its answer.

    The two moments are wall-clock times, which can jump. `waited` is on the monotonic clock and
    ends when the server got round to reading, so the truth lies between zero and it.
    """
    seconds = arrived_at - asked_at
    return 0.0 if seconds < 0 else waited if seconds > waited else seconds


class Clock:
    """One bot's time in one round."""

    __slots__ = ("allowance", "move_time")

    def __init__(self, move_time: float, bank: float) -> None:
        self.move_time = move_time
        self.allowance = move_time + bank  # The longest that the next turn may take.

    @property
    def bank(self) -> float:
        return self.allowance - self.move_time

    def charge(self, seconds: float) -> None:
        if seconds > self.move_time:
            self.allowance = max(self.move_time, self.allowance - (seconds - self.move_time))
