"""Reacting to input with a plain function, in place of a loop of awaits."""

from gamehall.net.poller import Source, Step, poller_of


async def pump(source: Source | None, step: Step) -> None:
    """Call `step` whenever the source it last returned is readable, until it returns `None`.

    A step sees the caller's context variables. It may run in another task, so it must not ask for
    the current one.
    """
    while source is not None:
        if (poller := poller_of(source)) is not None:
            source = await poller.run_steps(source, step)
        else:
            await source.readable()
            source = step()
