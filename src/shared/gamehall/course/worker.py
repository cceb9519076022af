"""The process that runs students' programs, so that no page can hold up a bot's clock.

The site starts it, and writes one line of instructions. It ends when the site closes that pipe,
also by being killed.
"""

import os
import sys
from pathlib import Path

import msgspec
import structlog
import trio

from gamehall.contest.cluster.optional import OptionalCluster
from gamehall.contest.game import Game
from gamehall.contest.settings import ClusterSettings
from gamehall.course.backoff import RETRY_PAUSE, caught
from gamehall.course.class_grading import ClassGrading
from gamehall.course.ladder import LadderKeeper
from gamehall.course.queue import Queue
from gamehall.course.settings import Assignment, Course, parse_course
from gamehall.course.shares import FairShare, SharedCores
from gamehall.course.store import CourseStore, open_store
from gamehall.course.unpacking import open_unpacked
from gamehall.errors import GamehallError, reason_of
from gamehall.games.definition import Definition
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
    games: dict[str, Definition] = {}  # As the site has read them.


async def work(instructions: Instructions) -> None:
    folder = Path(instructions.folder)
    course = parse_course(
        folder, instructions.text, sandbox=instructions.sandbox, games=instructions.games
    )
    shares = FairShare()
    jobs = instructions.jobs or default_jobs()
    cores = shares.cores(lambda: jobs)
    with open_store(folder) as store:
        async with trio.open_nursery() as nursery:
            for assignment in course.assignments.values():
                nursery.start_soon(
                    _work_on, course, assignment, store, shares, cores, instructions.cluster
                )
            await trio.sleep_forever()


async def _work_on(
    course: Course,
    assignment: Assignment,
    store: CourseStore,
    shares: FairShare,
    cores: SharedCores,
    scheduler: str | None,
) -> None:
    """One assignment's queue, and beside it its ladder and its connection to a cluster."""
    exercise, results = assignment.exercise, course.results(assignment)
    cluster = OptionalCluster(shares.cores)
    async with (
        open_grader(exercise, results, [course.folder], cores, cluster) as grader,
        open_unpacked(store, grader, results) as unpacked,
        trio.open_nursery() as nursery,
    ):
        if scheduler is not None and exercise.game is not None:
            nursery.start_soon(_keep_connected, cluster, scheduler, exercise.game)
        if assignment.has_ladder:
            nursery.start_soon(LadderKeeper(assignment, store, shares, grader, unpacked).run)
        class_grading = ClassGrading(course, assignment, store, grader, unpacked)
        await Queue(assignment, store, shares, cores, grader, unpacked, class_grading).run()


async def _keep_connected(cluster: OptionalCluster, scheduler: str, game: Game) -> None:
    while True:
        with caught("cluster"):
            await cluster.stay_connected(ClusterSettings(cluster=scheduler), game)
        await trio.sleep(RETRY_PAUSE)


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
