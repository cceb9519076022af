"""The course's real worker and the real level tests, over matches that are decided by dice."""

import contextlib
import random
import time
from types import SimpleNamespace

import trio

from gamehall.check.verdicts import Status, Verdict
from gamehall.contest.game import CheckResult
from gamehall.contest.graded_pairs import GradedPair
from gamehall.contest.results import MatchResult, MatchSummary, RoundFault, RoundResult
from gamehall.course import enrolment, handing_in, store, worker
from gamehall.course.class_list import Listed
from gamehall.course.queries import ratings, versions
from gamehall.course.settings import parse_course
from gamehall.grading.grader import Grader
from gamehall.settings import LogSettings
from gamehall.storage.files import open_for_writing
from tests.support.commands import PATIENCE
from tests.support.course import rows
from tests.support.dice import LEVELS, settings_text, strength_of, winners_of
from tests.support.tournament import zipped

DAY = 86_400
_USUAL = """points = {protocol = 40, random = 10, greedy = 10, class = 20}
settings = {class_rounds = 20}
"""


class Dice:
    """It stands in for the player of matches. Bots are listed by their strength."""

    capacity = 2

    def __init__(self):
        self.played = []

    def faults(self, match):
        return [(), ()]

    async def play(self, match):
        await trio.lowlevel.checkpoint()
        sides = tuple(map(strength_of, match.entrants))
        self.played.append(sides)
        winners = winners_of(sides, match.seed)
        rounds = [
            RoundResult(number=number, winner=winner, turns=sides, faults=faults, payload="{}")
            for number, winner, faults in zip((1, 2), winners, self.faults(match), strict=True)
        ]
        summary = MatchSummary(
            id=match.id,
            players=match.names,
            settings={},
            started=0,
            ended=0,
            status="finished",
            score=(winners.count(1), winners.count(2)),
            winner=None,
        )
        return MatchResult(summary, rounds, ("", ""))

    def within_class(self):
        return [sides for sides in self.played if sides[1] not in LEVELS]


class SimulatedCourse:
    def __init__(self, folder, opened, dice, students):
        self.folder, self.store, self.dice = folder, opened, dice
        self.set_deadline(time.time() + DAY)
        listed = [Listed(f"S{n}", f"{n}@example.org", "", None, None) for n in range(students)]
        opened.transact(enrolment.enrol, self.course, listed, 0)

    def set_deadline(self, deadline, more="", *, usual=_USUAL):
        self.text = settings_text(deadline, usual + more)
        self.course = parse_course(self.folder, self.text, sandbox="none")
        self.assignment = self.course.assignments["arena"]

    def hand_in(self, student, strength, *, ago=3600):
        upload = handing_in.Upload(student, time.time() - ago, "bot.py", b"# %d" % strength)
        return self.store.transact(handing_in.accept, self.course, self.assignment, upload)

    def hand_in_files(self, student, files):
        upload = handing_in.Upload(student, time.time(), "bot.zip", zipped(files))
        return self.store.transact(handing_in.accept, self.course, self.assignment, upload)

    def rows(self, query, *values):
        return [tuple(row) for row in rows(self.folder, query, *values)]

    @contextlib.asynccontextmanager
    async def working(self, jobs=2):
        orders = worker.Instructions(str(self.folder), self.text, "none", None, jobs, LogSettings())
        async with trio.open_nursery() as nursery:
            nursery.start_soon(worker.work, orders)
            yield
            nursery.cancel_scope.cancel()

    async def until(self, condition):
        with trio.fail_after(PATIENCE):
            while not condition():  # noqa: ASYNC110
                await trio.sleep(0.02)

    async def until_scored(self):
        await self.until(lambda: not self.store.read(versions.has_work_to_do, "arena"))

    def standings(self):
        return self.store.read(ratings.standings, "arena")


@contextlib.contextmanager
def simulated_course(folder, monkeypatch, students, dice=None):
    async def passes(*_):
        return CheckResult([Verdict("starts", "It starts.", Status.PASSED)])

    dice = dice or Dice()
    monkeypatch.setattr("gamehall.grading.grader.MatchPlayer", lambda pool: dice)
    monkeypatch.setattr(Grader, "_run_checker", passes)
    with (
        open_for_writing(str(folder / store.FILE), store.SCHEMA),
        store.open_store(folder) as opened,
    ):
        yield SimulatedCourse(folder, opened, dice, students)


CRASH = RoundFault(player=1, kind="disconnected", detail="", rounds_lost=2)


class DicePairs:
    """It stands in for `GradedPairs`. `chances` are those of winning a round, by level.

    A crash loses both rounds of its pair. The chances are those with the crashes counted in.
    """

    def __init__(self, game, chances, seed, *, crashes=0, capacity=1):
        self.game, self.player = game, SimpleNamespace(capacity=capacity)
        self._chances, self._crashes, self._seed = chances, crashes, seed
        self.played = {}

    async def get_or_play(self, kind, program, opponent, number, opening):
        key = (opponent.entrant.level, number)
        if key not in self.played:
            self.played[key] = self._pair(*key)
        return self.played[key]

    def _pair(self, level, number):
        dice = random.Random(f"{self._seed} {level} {number}")
        if dice.random() < self._crashes:
            return GradedPair(number, (0, 2), "crash", [CRASH], ("", ""))
        won = sum(dice.random() < self._chances[level] / (1 - self._crashes) for _ in range(2))
        return GradedPair(number, (won, 2 - won), str(won), [], ("", ""))
