"""The process that runs students' programs, so that no page can hold up a bot's clock.

The site starts it, and writes one line of instructions. It ends when the site closes that pipe,
also by being killed.
"""

import os
import sys
from functools import partial
from pathlib import Path

import msgspec
import structlog
import trio

from gamehall.course.class_grading import ClassGrading
from gamehall.course.ladder import LadderKeeper, open_ladder_player
from gamehall.course.queue import Queue
from gamehall.course.settings import Assignment, Course, parse_course
from gamehall.course.shares import FairShare
from gamehall.course.store import CourseStore, open_store
from gamehall.course.unpacking import open_unpacked
from gamehall.errors import GamehallError, reason_of
from gamehall.grading.grader import open_grader
from gamehall.launch.cores import default_jobs
from gamehall.lifecycle import first_of, until_signal
from gamehall.logs import logging_to_stderr
from gamehall.settings import LogSettings

log = structlog.get_logger()


class Instructions(msgspec.Struct, frozen=True):
    folder: str
    text: str  # Of course.toml, as the site has read it.
    sandbox: str
    cluster: str | None
    jobs: int | None
    logs: LogSettings


async def work(instructions: Instructions) -> None:
    folder = Path(instructions.folder)
    course = parse_course(folder, instructions.text, sandbox=instructions.sandbox)
    shares = FairShare(instructions.jobs or default_jobs())
    with open_store(folder) as store:
        async with trio.open_nursery() as nursery:
            for assignment in course.assignments.values():
                nursery.start_soon(
                    _work_on, course, assignment, store, shares, instructions.cluster
                )
            await trio.sleep_forever()


async def _work_on(
    course: Course,
    assignment: Assignment,
    store: CourseStore,
    shares: FairShare,
    cluster: str | None,
) -> None:
    """One assignment's queue, and beside it its ladder if its game has matches."""
    exercise, results = assignment.exercise, course.results(assignment)
    async with (
        open_grader(exercise, results, [course.folder], shares) as grader,
        open_unpacked(store, grader, results) as unpacked,
        trio.open_nursery() as nursery,
    ):
        if exercise.game is not None:
            keeper = LadderKeeper(assignment, store, shares, grader, unpacked)
            open_player = partial(open_ladder_player, exercise.game, grader, shares, cluster)
            nursery.start_soon(keeper.run, open_player)
        class_grading = ClassGrading(course, assignment, store, grader, unpacked)
        await Queue(assignment, store, shares, grader, unpacked, class_grading).run()


def main() -> None:
    """What it prints is the reason why it ended."""
    instructions = msgspec.json.decode(sys.stdin.buffer.readline(), type=Instructions)

    async def until_the_site_ends() -> None:
        await trio.to_thread.run_sync(os.read, sys.stdin.fileno(), 1, abandon_on_cancel=True)

    with logging_to_stderr(instructions.logs):
        try:
            trio.run(
                until_signal, lambda: first_of(lambda: work(instructions), until_the_site_ends)
            )
        except* GamehallError as errors:
            sys.stdout.buffer.write(reason_of(errors).encode())


if __name__ == "__main__":
    main()
