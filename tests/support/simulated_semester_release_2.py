"""What `simulated_semester` does, on the worker of release 2. It runs only with that release."""

import json
import sys
import time
from pathlib import Path
from unittest import mock

import trio
from arena.tournament.graded_pairs import PairPlayer, PairResult
from arena.tournament.ladder import LadderMatches
from gamehall.course.offer import Played

from arena.check.run import Checker, Report
from gamehall.check.verdicts import Status, Verdict
from gamehall.course import people, store, versions, worker
from gamehall.course.class_list import Listed
from gamehall.course.settings import parse_course
from gamehall.settings import LogSettings
from gamehall.storage.files import open_for_writing
from tests.support import dice

graded, on_ladder = [], []


def score_of(entrants, seed, played):
    played.append(tuple(map(dice.strength_of, entrants)))
    winners = dice.winners_of(played[-1], seed)
    return winners.count(1), winners.count(2)


async def play_graded(_, first, second, seed):
    await trio.lowlevel.checkpoint()
    score = score_of((first, second), seed, graded)
    return PairResult(len(graded), score, str(graded[-1]), [], ("", ""))


async def play_on_ladder(_, first, second, seed):
    await trio.lowlevel.checkpoint()
    return Played(score_of((first, second), seed, on_ladder), ("", ""), ("", ""), b"")


async def passes(*_):
    return Report(name="", passed=True, verdicts=[Verdict("starts", "It starts.", Status.PASSED)])


async def semester(folder, uploads, opened):
    async def settle():
        unfinished = f"""SELECT 1 FROM versions WHERE {versions.IN_QUEUE}
            OR active AND points ISNULL UNION SELECT 1 FROM orders WHERE NOT done"""
        while opened.rows(unfinished):  # noqa: ASYNC110
            await trio.sleep(1)
        await dice.until_nothing_is_played(on_ladder)

    text = dice.settings_text(time.time() + 86_400)
    course = parse_course(folder, text)
    listed = [Listed(f"S{n}", f"{n}@example.org", "", None, None) for n in range(len(uploads[0]))]
    opened.transact(lambda db: people.enrol(db, listed))
    async with trio.open_nursery() as nursery:
        orders = worker.Instructions(str(folder), text, "none", None, 8, LogSettings())
        nursery.start_soon(worker.work, orders)
        for strengths in uploads:
            for student, strength in enumerate(strengths, start=1):
                new = versions.Upload(student, student, time.time(), "bot.py", b"# %d" % strength)
                homework = course.homeworks["arena"]
                opened.transact(lambda db: versions.accept(db, course, homework, new))  # noqa: B023
            await settle()
        before = len(graded)
        await opened.execute(
            "INSERT INTO orders (assignment, kind, team, time) VALUES ('arena', 'grade', 0, 0)"
        )
        await settle()
        nursery.cancel_scope.cancel()
    return {
        "levels": dice.students_rounds(graded[:before]),
        "all": dice.students_rounds(graded + on_ladder),
        "grading": dice.students_rounds(graded[before:]),
    }


def main(folder, result):
    with (
        mock.patch.object(PairPlayer, "_play", play_graded),
        mock.patch.object(LadderMatches, "play", play_on_ladder),
        mock.patch.object(Checker, "check_built", passes),
        open_for_writing(str(folder / store.FILE), store.SCHEMA),
        store.open_store(folder) as opened,
    ):
        result.write_text(json.dumps(trio.run(semester, folder, json.load(sys.stdin), opened)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
