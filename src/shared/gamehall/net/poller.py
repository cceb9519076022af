"""Running the loop of `pump` on behalf of many tasks, from one epoll set.

Suspending and resuming a task costs more than judging a turn does, so on Linux one task takes the
steps of all. This must be invisible: a waiting task's cancel scopes end its loop, its steps run in
its context, and whatever they raise is raised in it.
"""

import contextlib
from collections.abc import Callable
from typing import Any, Protocol

import outcome
import trio
from trio.lowlevel import Abort, reschedule

from gamehall import system

_STEPS_PER_WAKE = 512  # Then timers and other tasks get their turn.


class Source(Protocol):
    """One that also has a `poller` and a `descriptor`, as a `Connection` does, can be polled."""

    async def readable(self) -> None: ...


Step = Callable[[], Source | None]


def poller_of(source: Source) -> "Poller | None":
    poller: Poller | None = getattr(source, "poller", None)
    return None if poller is None or poller.closed else poller


class _Waiter:
    __slots__ = ("cancelled", "source", "step", "task")

    def __init__(self, step: Step) -> None:
        self.task = trio.lowlevel.current_task()
        self.source: Any = None
        self.step = step
        self.cancelled = False


class Poller:
    def __init__(self, readiness: system.Readiness) -> None:
        self.closed = False
        self._readiness = readiness
        # A descriptor stays watched between two waits, which saves two system calls a message.
        self._watched: set[int] = set()
        self._waiting: dict[int, _Waiter] = {}

    async def run(self) -> None:
        """Run until `close`. If this is cancelled, the tasks that wait go on by themselves."""
        with contextlib.closing(self), contextlib.suppress(trio.ClosedResourceError):
            while not self.closed:
                await trio.lowlevel.wait_readable(self._readiness)
                self._take_steps()

    async def run_steps(self, source: Source, step: Step) -> Source | None:
        """Returns the source at which the task itself must go on."""
        self._park(waiter := _Waiter(step), source)

        def abort(_: object) -> Abort:
            if self._waiting.get(waiter.source.descriptor) is waiter:
                del self._waiting[waiter.source.descriptor]
                return Abort.SUCCEEDED
            waiter.cancelled = True  # By its own step, which must finish first.
            return Abort.FAILED

        following: Source | None = await trio.lowlevel.wait_task_rescheduled(abort)
        return following

    def forget(self, descriptor: int) -> None:
        """Call before closing a source. Whoever waits for it then reads the end of input."""
        self._unwatch(descriptor)
        if (waiter := self._waiting.pop(descriptor, None)) is not None:
            reschedule(waiter.task, outcome.Value(waiter.source))

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            for descriptor in list(self._watched):
                self.forget(descriptor)
            trio.lowlevel.notify_closing(self._readiness)
            self._readiness.close()

    def _take_steps(self) -> None:
        for descriptor, _ in () if self.closed else self._readiness.poll(0, _STEPS_PER_WAKE):
            if (waiter := self._waiting.pop(descriptor, None)) is None:
                self._unwatch(descriptor)  # Or input that nobody wants yet would wake us for ever.
                continue
            try:
                source = waiter.task.context.run(waiter.step)
                if getattr(source, "poller", None) is self and not (
                    waiter.cancelled or self.closed
                ):
                    self._park(waiter, source)
                else:
                    reschedule(waiter.task, outcome.Value(source))
            except BaseException as error:
                reschedule(waiter.task, outcome.Error(error))

    def _park(self, waiter: _Waiter, source: Any) -> None:
        if (descriptor := source.descriptor) in self._waiting:
            raise trio.BusyResourceError("another task is reading from this connection")
        if descriptor not in self._watched:
            self._readiness.register(descriptor, system.READABLE)
            self._watched.add(descriptor)
        waiter.source, self._waiting[descriptor] = source, waiter

    def _unwatch(self, descriptor: int) -> None:
        if descriptor in self._watched:
            self._watched.remove(descriptor)
            self._readiness.unregister(descriptor)
