"""Reacting to input with a plain function, in place of a loop of awaits."""

from gamehall.net.poller import Source, Step, poller_of

_STEPS_AT_ONCE = 16  # Then timers and other tasks get their turn.


async def pump(source: Source | None, step: Step) -> None:
    """Call `step` whenever the source it last returned is readable, until it returns `None`.

    A step sees the caller's context variables. It may run in another task, so it must not ask for
    the current one. It may also be called before there is anything to read.
    """
    while source is not None:
        if (poller := poller_of(source)) is not None:
            source = await poller.run_steps(source, step)
        else:
            await source.readable()
            source = _steps_at_once(source, step)


def _steps_at_once(source: Source, step: Step) -> Source | None:
    """A peer on our own core has often answered before we run again, which saves the wait."""
    for _ in range(_STEPS_AT_ONCE):
        if (following := step()) is None or following is source:
            return following
        source = following
    return source
