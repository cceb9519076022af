"""Which processes belong to which bot, and what they use."""

import contextlib
import math
import time
from collections.abc import Iterable

import psutil

from gamehall.launch import processes


class ProcessList:
    """One list of the machine's processes serves all bots, and what each is gets remembered."""

    def __init__(self, *, by_mark: bool) -> None:
        """Without `by_mark`, no process can leave its session."""
        self._by_mark = by_mark
        self._known = dict.fromkeys(psutil.pids(), (0, ""))
        self._new: set[int] = set()  # Asked again: in the middle of an exec there is no mark.
        self._taken = -math.inf

    def forget(self) -> None:
        self._known, self._new = {}, set()

    def members(self, leader: int, mark: str, *, max_age: float = 0.0) -> list[int]:
        if (now := time.monotonic()) >= self._taken + max_age:
            self._take()
            self._taken = now
        return [pid for pid, known in self._known.items() if known[0] == leader or known[1] == mark]

    def _take(self) -> None:
        before, unsure = self._known, self._new
        self._known = {
            pid: before[pid] if pid in before and pid not in unsure else self._ask(pid)
            for pid in psutil.pids()
        }
        fresh = self._known.keys() - before.keys() if self._by_mark else ()
        self._new = {pid for pid in fresh if not self._known[pid][1]}

    def _ask(self, pid: int) -> tuple[int, str]:
        try:
            return processes.session_of(pid), processes.mark_of(pid) if self._by_mark else ""
        except OSError:
            return 0, ""


def threads_and_memory(pids: Iterable[int], *, exact: bool = False) -> tuple[int, int]:
    """`exact` is slow, but counts once the pages that forked processes share."""
    threads = memory = 0
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            threads += process.num_threads()
            resident = process.memory_info().rss
            try:
                memory += (
                    getattr(process.memory_full_info(), "pss", resident) if exact else resident
                )
            except psutil.AccessDenied:
                memory += resident
    return threads, memory
