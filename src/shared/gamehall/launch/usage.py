"""Which processes belong to which bot, and what they use."""

import contextlib
import math
import time
from collections.abc import Iterable
from typing import NamedTuple

import psutil

from gamehall.launch import processes


class _Membership(NamedTuple):
    """What tells to which bot a process belongs."""

    session: int = 0
    mark: str = ""


class ProcessList:
    """The machine's processes. One list serves all bots, and each process is asked only once."""

    def __init__(self, *, by_mark: bool) -> None:
        """Marks are slow to read. They are needed only where a process can leave its session."""
        self._by_mark = by_mark
        # What runs already cannot belong to a bot.
        self._known = dict.fromkeys(psutil.pids(), _Membership())
        # A new process shows no mark in the middle of an exec, so it is asked a second time.
        self._to_ask_again: set[int] = set()
        self._refreshed = -math.inf

    def forget(self) -> None:
        """Ask every process again, in case that a process id has been used a second time."""
        self._known = {}
        self._to_ask_again = set()

    def members(self, leader: int, mark: str, *, max_age: float = 0.0) -> list[int]:
        now = time.monotonic()
        if now >= self._refreshed + max_age:
            self._refresh()
            self._refreshed = now
        return [
            pid
            for pid, known in self._known.items()
            if known.session == leader or known.mark == mark
        ]

    def _refresh(self) -> None:
        known = {}
        to_ask_again = set()
        for pid in psutil.pids():
            if pid in self._known and pid not in self._to_ask_again:
                known[pid] = self._known[pid]
            else:
                known[pid] = self._ask(pid)
                if self._by_mark and pid not in self._known and not known[pid].mark:
                    to_ask_again.add(pid)
        self._known = known
        self._to_ask_again = to_ask_again

    def _ask(self, pid: int) -> _Membership:
        try:
            session = processes.session_of(pid)
        except OSError:
            return _Membership()
        if self._by_mark:
            return _Membership(session, processes.mark_of(pid))
        return _Membership(session)


def threads_and_memory(pids: Iterable[int], *, exact: bool = False) -> tuple[int, int]:
    """`exact` is slow, but counts once the pages that forked processes share."""
    threads = 0
    memory = 0
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            threads += process.num_threads()
            used = process.memory_info().rss
            if exact:
                with contextlib.suppress(psutil.AccessDenied):  # Only Linux has `pss`.
                    used = getattr(process.memory_full_info(), "pss", used)
            memory += used
    return threads, memory
