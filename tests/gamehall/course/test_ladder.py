"""When the ladder plays, and whom, with matches that take no time."""

import contextlib
import random
from datetime import date

import trio

from gamehall.contest.builds import CannotBuild
from gamehall.contest.graded_pairs import GradedPair
from gamehall.contest.ladder import MOST_MATCHES, PLACING_MATCHES, SETTLED_MARGIN
from gamehall.contest.level_matches import LevelResult
from gamehall.contest.results import MatchResult, MatchSummary, RoundFault, RoundResult
from gamehall.course import counting, enrolment, handing_in, store
from gamehall.course.backoff import POLL
from gamehall.course.class_list import Listed
from gamehall.course.ladder import HELD_UP, LadderKeeper
from gamehall.course.queries import jobs
from gamehall.course.settings import first_text, parse_course
from gamehall.course.shares import FairShare
from gamehall.errors import GamehallError
from gamehall.grading.exercise import Assessment
from gamehall.grading.scores import level_score
from gamehall.storage.files import open_for_writing
from gamehall.submissions.entrants import Entrant
from tests.support.course import rows

ELO = {1: 300, 2: 900, 3: 1000, 4: 1200, "random": 0, "greedy": 800, "search": 1600}


class Simulated:
    """It stands in for the unpacked versions, the grader and the player of matches."""

    capacity = 1

    def __init__(self):
        self.played, self._draw = [], random.Random(1).random

    def entrant(self, version):
        return contextlib.nullcontext(Entrant(name=str(version)))

    async def ready_to_play(self, entrant):
        return entrant

    async def play(self, match):
        first, second = (each.level or int(each.name) for each in match.entrants)
        self.played.append((first, second))
        won = sum(self._draw() < 1 / (1 + 10 ** ((ELO[second] - ELO[first]) / 400)) for _ in "ab")
        summary = MatchSummary(
            id=0,
            players=match.names,
            settings={},
            started=0,
            ended=0,
            status="finished",
            score=(won, 2 - won),
            winner=None,
        )
        return MatchResult(summary, [], ("", ""))

    async def keep_ladder(self, assignment, opened, open_player=None):
        keeper = LadderKeeper(assignment, opened, FairShare(1), self, self)
        await keeper.run(open_player or (lambda: contextlib.nullcontext(self)))


async def test_it_rests_when_all_is_known_and_wakes_for_a_new_version(tmp_path):
    course = parse_course(tmp_path, first_text("", date.today()))
    assignment, contest = course.assignments["arena"], Simulated()

    def hand_in(db, team):
        upload = handing_in.Upload(team, len(contest.played), "b", b"x")
        version = handing_in.accept(db, course, assignment, upload)
        counting.record_check(db, assignment, version, Assessment({}), faults=[])

    async def until_settled(*active):
        query = "SELECT version FROM ratings WHERE matches >= ? OR (margin <= ? AND matches >= ?)"
        bounds = (MOST_MATCHES, SETTLED_MARGIN, PLACING_MATCHES)
        while not {*active} <= {row[0] for row in rows(tmp_path, query, *bounds)}:  # noqa: ASYNC110
            await trio.sleep(0.05)

    with (
        open_for_writing(str(tmp_path / store.FILE), store.SCHEMA),
        store.open_store(tmp_path) as opened,
    ):
        listed = [Listed(name, f"{name}@b.hu", "", None, None) for name in "abc"]
        opened.transact(
            lambda db: [
                enrolment.enrol(db, course, listed, 0),
                *(hand_in(db, n) for n in (1, 2, 3)),
            ]
        )
        async with trio.open_nursery() as nursery:
            nursery.start_soon(contest.keep_ladder, assignment, opened)
            await until_settled(1, 2, 3)
            before = len(contest.played)
            await trio.sleep(4 * POLL)
            assert len(contest.played) == before
            opened.transact(lambda db: hand_in(db, 1))
            await until_settled(2, 3, 4)
            nursery.cancel_scope.cancel()
        later = contest.played[before:]
        assert all(4 in pair for pair in later[:PLACING_MATCHES])
        assert not any(1 in pair for pair in later)
        for version, elo, margin, _ in rows(tmp_path, "SELECT * FROM ratings"):
            assert abs(elo - ELO[version]) < 2 * margin


async def test_a_bot_that_hangs_is_listed_with_that_and_not_with_its_consequence(tmp_path):
    course = parse_course(tmp_path, first_text("", date.today()))
    assignment = course.assignments["arena"]
    faults = [RoundFault(player=1, kind=kind, detail="") for kind in ("time", "not confirmed")]

    class Hanging(Simulated):
        async def play(self, match):
            rounds = [
                RoundResult(number=number, winner=2, faults=(fault,), payload="{}")
                for number, fault in enumerate(faults, start=1)
            ]
            return MatchResult((await super().play(match)).summary, rounds, ("", ""))

    def hand_in(db):
        enrolment.enrol(db, course, [Listed("a", "a@b.hu", "", None, None)], 0)
        version = handing_in.accept(db, course, assignment, handing_in.Upload(1, 0, "b", b"x"))
        counting.record_check(db, assignment, version, Assessment({}), faults=[])

    with (
        open_for_writing(str(tmp_path / store.FILE), store.SCHEMA),
        store.open_store(tmp_path) as opened,
    ):
        opened.transact(hand_in)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(Hanging().keep_ladder, assignment, opened)
            while not rows(tmp_path, "SELECT id FROM matches"):  # noqa: ASYNC110
                await trio.sleep(0.05)
            nursery.cancel_scope.cancel()
        assert rows(tmp_path, "SELECT DISTINCT fault1 FROM matches") == [("time",)]
    pair = GradedPair(match=7, score=(0, 2), play="", faults=faults, outputs=("", ""))
    assert level_score("random", LevelResult(beats=False, pairs=[pair])).details == [
        "Match 7: time: "
    ]


async def test_a_challenge_outlasts_a_lost_cluster_and_a_failed_match(tmp_path, monkeypatch):
    monkeypatch.setattr("gamehall.course.ladder.RETRY_PAUSE", 0)
    course = parse_course(tmp_path, first_text("", date.today()))
    assignment = course.assignments["arena"]
    notes, in_play = [], trio.Event()

    class Unreliable(Simulated):
        async def play(self, *arguments):
            notes.append(rows(tmp_path, "SELECT note FROM jobs")[0][0])
            if len(notes) == 1:
                in_play.set()
                await trio.sleep_forever()
            if len(notes) == 2:
                raise GamehallError("A worker was lost.")
            return await super().play(*arguments)

    async def lose_the_scheduler():
        await in_play.wait()
        raise GamehallError("The scheduler is gone.")

    @contextlib.asynccontextmanager
    async def open_contest():
        async with trio.open_nursery() as nursery:
            if not in_play.is_set():
                nursery.start_soon(lose_the_scheduler)
            yield contest

    with (
        open_for_writing(str(tmp_path / store.FILE), store.SCHEMA),
        store.open_store(tmp_path) as opened,
    ):
        contest = Unreliable()
        opened.transact(enrolment.enrol, course, [Listed("a", "a@b.hu", "", None, None)], 0)
        await opened.write(jobs.add_challenge, "arena", 1, ("random", "greedy"), 0)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(contest.keep_ladder, assignment, opened, open_contest)
            while opened.read(jobs.open_challenges, "arena"):  # noqa: ASYNC110
                await trio.sleep(0.05)
            nursery.cancel_scope.cancel()
        assert notes == ["", HELD_UP, HELD_UP]
        assert [tuple(row) for row in rows(tmp_path, "SELECT rated FROM matches")] == [(0,)]


async def test_a_bot_that_cannot_be_built_holds_up_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr("gamehall.course.backoff.RETRY_PAUSE", 10**6)
    course = parse_course(tmp_path, first_text("", date.today()))
    assignment = course.assignments["arena"]

    class WithoutJava(Simulated):
        async def play(self, match):
            for entrant in match.entrants:
                if entrant.name == "1":
                    raise CannotBuild(entrant, "It needs javac.")
            return await super().play(match)

    def hand_in_two(db):
        listed = [Listed(name, f"{name}@b.hu", "", None, None) for name in "ab"]
        enrolment.enrol(db, course, listed, 0)
        for team in (1, 2):
            version = handing_in.accept(
                db, course, assignment, handing_in.Upload(team, 0, "b", b"x")
            )
            counting.record_check(db, assignment, version, Assessment({}), faults=[])

    contest = WithoutJava()
    with (
        open_for_writing(str(tmp_path / store.FILE), store.SCHEMA),
        store.open_store(tmp_path) as opened,
    ):
        opened.transact(hand_in_two)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(contest.keep_ladder, assignment, opened)
            while len(contest.played) < PLACING_MATCHES:  # noqa: ASYNC110
                await trio.sleep(0.05)
            nursery.cancel_scope.cancel()
    assert all(2 in sides for sides in contest.played)
