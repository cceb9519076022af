"""A class on the course's real worker, with dice for matches, for `scripts/bench/points.py`.

It reads the strengths of each upload of each student as JSON. It prints how many rounds each step
has asked of students' bots, and leaves the grades in the course's folder.
"""

import json
import sys
import time
from pathlib import Path

import pytest
import trio

from gamehall.course.queries import jobs, versions
from tests.support.dice import LEVELS, students_rounds, until_nothing_is_played
from tests.support.simulated import DAY, simulated_course


async def semester(folder, uploads):
    with (
        pytest.MonkeyPatch.context() as patch,
        simulated_course(folder, patch, len(uploads[0])) as course,
    ):
        played, read = course.dice.played, course.store.read

        async def settle():
            while read(versions.has_work_to_do, "arena") or read(jobs.next_staff_job, "arena"):  # noqa: ASYNC110
                await trio.sleep(1)
            await until_nothing_is_played(played)

        course.set_deadline(time.time() + DAY, usual="")
        async with course.working(jobs=8):
            for number, strengths in enumerate(uploads):
                # A version gets more matches the longer it stays. Each has stayed two days.
                for student, strength in enumerate(strengths, start=1):
                    course.hand_in(student, strength, ago=3 * DAY - 3600 * (1 + number))
                await settle()
        course.set_deadline(time.time() - 60, usual="")
        async with course.working(jobs=8):
            await settle()
            before = len(played)
            await course.store.write(jobs.add_staff_job, "arena", "grade", time.time())
            await settle()
    return {
        "levels": students_rounds([each for each in played if each[1] in LEVELS]),
        "all": students_rounds(played),
        "grading": students_rounds(played[before:]),
    }


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(
        json.dumps(trio.run(semester, Path(sys.argv[1]), json.load(sys.stdin)))
    )
