"""A course in mid-term with a made-up ladder, for `scripts/bench/points.py`.

Given a folder and a number of students, it writes the CPU seconds of each kind of work as JSON.
"""

import json
import random
import sqlite3
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest
import trio

from gamehall.contest.graded_pairs import GradedPair
from gamehall.contest.ladder import Placing
from gamehall.course import counting, links, starting
from gamehall.course.ladder import LadderKeeper
from gamehall.course.queries import matches, people, ratings
from gamehall.course.site.app import make_app
from gamehall.course.site.requests import Site
from gamehall.grading.exercise import Assessment, Score
from gamehall.grading.grader import open_grader
from tests.support.dice import winners_of
from tests.support.semester import Caller
from tests.support.simulated import simulated_course

MATCHES_EACH = 20
RUNS = 20
STUDENTS_PAGES = ("", "/ladder", "/projector", "/matches", "/history")
STAFFS_PAGES = ("", "/teams/2", "/grades", "/people/2")


def add_ladder(db, course, strengths):
    """Returns the matches within the class, by their two programs and their number."""
    for version, strength in enumerate(strengths, start=1):
        won = sum(winners_of((strength, "greedy"), seed).count(1) for seed in range(20))
        placing = Placing(f"p{version}", f"b{version}", {"greedy": (won, 40 - won)}, 20)
        scores = dict.fromkeys(course.assignment.own_parts, Score(1, "Made up."))
        found = Assessment(scores, placing=placing)
        counting.record_check(db, course.assignment, version, found, [])
    pairs, dice = {}, random.Random(0)
    for number in range(MATCHES_EACH * len(strengths) // 2):
        sides = dice.sample(range(1, len(strengths) + 1), 2)
        winners = winners_of([strengths[side - 1] for side in sides], number)
        score = winners.count(1), winners.count(2)
        pairs[f"p{sides[0]}", f"p{sides[1]}", number] = GradedPair(number, score, "", [], ("", ""))
        empty = {"faults": ("", ""), "outputs": ("", ""), "replay": b""}
        matches.add(db, assignment="arena", time=0, rated=True, sides=sides, score=score, **empty)
    return pairs


async def cpu_of(work, *values):
    """The mean of many runs, since in a small course only a few pay for a garbage collection."""
    began = time.process_time()
    for _ in range(RUNS):
        await work(*values)
    return (time.process_time() - began) / RUNS


async def workers_costs(course, students):
    async with course.working():  # It notes the settings that points rest on.
        await trio.sleep(2)
    dice = random.Random(0)
    strengths = [round(dice.gauss(1100, 400)) for _ in range(students)]
    for student, strength in enumerate(strengths, start=1):
        course.hand_in(student, strength)
    pairs = course.store.transact(add_ladder, course, strengths)

    results = course.course.results(course.assignment)
    async with open_grader(course.assignment.exercise, results, []) as grader:
        nobody = SimpleNamespace(key="")
        conditions = grader.pairs.key("class", nobody, nobody, 0).conditions
        with sqlite3.connect(results / "grading.db") as db:
            rows = [(conditions, *key, msgspec.json.encode(each)) for key, each in pairs.items()]
            db.executemany("INSERT INTO evidence VALUES ('class', ?, ?, ?, ?, ?)", rows)
        keeper = LadderKeeper(course.assignment, course.store, None, grader, None)
        rating = await cpu_of(keeper.rate, course.store.read(ratings.contenders, "arena"))

    async def restart():
        course.rows("DELETE FROM ratings")
        course.store.transact(starting.prepare, course.course, time.time())
        async with course.working():
            await course.until(lambda: course.rows("SELECT 1 FROM ratings LIMIT 1"))

    return {"Rating again": rating, "A restart": await cpu_of(restart)}


def pages_costs(course):
    course.rows("UPDATE people SET role = 'staff' WHERE id = 1")
    site = SimpleNamespace(now=0, app=make_app(Site(course.course, course.store, [])))
    staff, student = (
        Caller(site, course.store.transact(links.renew, course.store.read(people.by_id, n)).token)
        for n in (1, 2)
    )
    visits = [(student, "/"), (student, "/submissions/2")]
    visits += [(student, f"/assignments/arena{each}") for each in STUDENTS_PAGES]
    visits += [(student, "/api/assignments/arena/ladder")]
    visits += [(staff, f"/staff/arena{each}") for each in STAFFS_PAGES]
    costs = {}
    for visitor, path in visits:
        visitor.read(path)  # The first time, its template is compiled.
        began = time.process_time()
        for _ in range(RUNS):
            visitor.read(path)
        costs[path] = (time.process_time() - began) / RUNS
    return costs


if __name__ == "__main__":
    folder, students = Path(sys.argv[1]), int(sys.argv[2])
    with pytest.MonkeyPatch.context() as patch, simulated_course(folder, patch, students) as course:
        costs = trio.run(workers_costs, course, students) | pages_costs(course)
    (folder / "costs.json").write_text(json.dumps(costs))
