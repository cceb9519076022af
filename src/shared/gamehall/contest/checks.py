"""Running a checker on a program, with the same builds and retries as a match has."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import trio

from gamehall.contest.builds import Builds
from gamehall.contest.retries import with_retries
from gamehall.launch.launcher import Built
from gamehall.launch.staging import require_unchanged
from gamehall.submissions.entrants import Entrant

T = TypeVar("T")


async def run_check(builds: Builds, program: Entrant, check: Callable[[Built], Awaitable[T]]) -> T:
    """What `check` finds, but only if no file of the program was deleted under it."""

    async def one_try() -> T:
        async with builds.use(program) as built:
            found = await check(built)
            await builds.require_intact(built)
        if program.problem is not None:
            # The problem may only be that its files were gone when we looked for the program.
            await trio.to_thread.run_sync(require_unchanged, program)
        return found

    return await with_retries("check", one_try, bot=program.name)
