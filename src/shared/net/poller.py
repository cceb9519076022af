"""Reacting to input without waking a task for every message.

`pump` is a plain loop: wait until a source is readable, call `step`, and go on with the source
that it returns. Suspending and resuming a task costs more than judging a turn does, so on Linux
the `Poller` runs that loop on the task's behalf. The task still owns it: its cancel scopes end the
loop, and what `step` raises is raised in it.
"""

import contextlib
from collections.abc import Callable
from typing import Protocol

import outcome
import trio
from trio.lowlevel import Abort

from shared import system

_STEPS_PER_WAKE = 512  # Then timers and other tasks get their turn.


class Source(Protocol):
    poller: "Poller | None"  # `None` if it can only be awaited, as once it is closed.
    descriptor: int

    async def readable(self) -> None: ...


Step = Callable[[], Source | None]


async def pump(source: Source | None, step: Step) -> None:
    """Call `step` whenever the source it last returned is readable, until it returns `None`."""
    while source is not None:
        if source.poller is not None:
            source = await source.poller.run_steps(source, step)
        else:
            await source.readable()
            source = step()


class _Pumping:
    __slots__ = ("cancelled", "source", "step", "task")

    def __init__(self, source: Source, step: Step) -> None:
        self.task = trio.lowlevel.current_task()
        self.source = source
        self.step = step
        self.cancelled = False


class Poller:
    def __init__(self, readiness: system.Readiness) -> None:
        self._readiness = readiness
        self._watched: set[int] = set()
        self._waiting: dict[int, _Pumping] = {}

    async def run(self) -> None:
        """Run until `close`."""
        with contextlib.suppress(trio.ClosedResourceError):
            while not self._readiness.closed:
                await trio.lowlevel.wait_readable(self._readiness)
                self._take_steps()

    async def run_steps(self, source: Source, step: Step) -> Source | None:
        """Returns the source at which the task itself must go on."""
        pumping = _Pumping(source, step)
        if source.descriptor in self._waiting:
            raise trio.BusyResourceError("another task is reading from this connection")
        self._watch(source.descriptor)
        self._waiting[source.descriptor] = pumping

        def abort(_: object) -> Abort:
            if self._waiting.pop(pumping.source.descriptor, None) is not None:
                return Abort.SUCCEEDED
            pumping.cancelled = True  # By its own step, which must finish first.
            return Abort.FAILED

        following: Source | None = await trio.lowlevel.wait_task_rescheduled(abort)
        return following

    def forget(self, descriptor: int) -> None:
        """Call before closing a source."""
        self._unwatch(descriptor)
        if (pumping := self._waiting.pop(descriptor, None)) is not None:
            trio.lowlevel.reschedule(pumping.task, outcome.Value(pumping.source))

    def close(self) -> None:
        if not self._readiness.closed:
            trio.lowlevel.notify_closing(self._readiness)
            self._readiness.close()

    def _take_steps(self) -> None:
        waiting, watched = self._waiting, self._watched
        if self._readiness.closed:
            return
        for descriptor, _ in self._readiness.poll(0, _STEPS_PER_WAKE):
            if (pumping := waiting.pop(descriptor, None)) is None:
                self._unwatch(descriptor)  # Or input that nobody wants yet would wake us for ever.
                continue
            try:
                source = pumping.step()
                if source is None or source.poller is not self or pumping.cancelled:
                    trio.lowlevel.reschedule(pumping.task, outcome.Value(source))
                    continue
                if source.descriptor not in watched:
                    self._watch(source.descriptor)
            except Exception as error:
                trio.lowlevel.reschedule(pumping.task, outcome.Error(error))
            else:
                pumping.source = source
                waiting[source.descriptor] = pumping

    def _watch(self, descriptor: int) -> None:
        if descriptor not in self._watched:
            self._readiness.register(descriptor, system.READABLE)
            self._watched.add(descriptor)

    def _unwatch(self, descriptor: int) -> None:
        if descriptor in self._watched:
            self._watched.remove(descriptor)
            self._readiness.unregister(descriptor)
