"""What the course's worker plays, and when, with matches that take no time."""

import time

import trio

from gamehall.contest.builds import CannotBuild
from gamehall.contest.results import RoundFault
from gamehall.course.backoff import POLL
from gamehall.course.ladder import HELD_UP
from gamehall.course.ladder_plan import FIRST_MATCHES, QUICK_SUCCESSION, read_plan
from gamehall.course.queries import jobs
from gamehall.errors import GamehallError
from tests.support.dice import LEVELS, strength_of
from tests.support.simulated import DAY, Dice, simulated_course

STRENGTHS = (700, 800, 900, 1000)


def hand_in_all(course, strengths=STRENGTHS):
    for student, strength in enumerate(strengths, start=1):
        course.hand_in(student, strength)


async def until_quiet(course):
    await course.until_scored()
    await course.until(lambda: all(each.elo is not None for each in course.standings()))
    before = None
    while before != len(course.dice.played):
        before = len(course.dice.played)
        await trio.sleep(4 * POLL)


async def grade(course):
    await course.store.write(jobs.add_staff_job, "arena", "grade", time.time())
    await course.until(lambda: course.store.read(jobs.next_staff_job, "arena") is None)
    assert course.rows("SELECT 1 FROM jobs WHERE outcome = 'failed'") == []


async def test_every_match_is_played_once_and_serves_points_ladder_and_grade(tmp_path, monkeypatch):
    with simulated_course(tmp_path, monkeypatch, students=4) as course:
        played = course.dice.played
        hand_in_all(course)
        async with course.working():
            await until_quiet(course)
        early = course.dice.within_class()
        assert 0 < len(early) <= FIRST_MATCHES * len(STRENGTHS)
        assert played[-len(early) :] == early, "All points come before the ladder."
        for team, elo, margin in course.rows(
            "SELECT team, elo, margin FROM ratings JOIN versions ON id = version"
        ):
            assert abs(elo - STRENGTHS[team - 1]) < 2 * margin

        # A restart keeps the points, and the same program under another version plays nothing.
        points, count = course.rows("SELECT points FROM versions"), len(played)
        async with course.working():
            await trio.sleep(POLL)
            assert course.rows("SELECT points FROM versions") == points
            course.hand_in(1, STRENGTHS[0], ago=1800)
            await until_quiet(course)
        assert len(played) == count

        course.set_deadline(time.time() - 60)
        async with course.working():
            await until_quiet(course)
            assert len(course.dice.within_class()) == 10 * len(STRENGTHS) // 2
            count = len(played)
            await grade(course)
        assert len(played) == count


async def test_a_new_report_plays_nothing_unless_the_program_names_it(tmp_path, monkeypatch):
    with simulated_course(tmp_path, monkeypatch, students=1) as course:

        async def matches_for(source, report):
            before = len(course.dice.played)
            course.hand_in_files(1, {"bot.py": source, "report.md": report})
            await course.until_scored()
            return len(course.dice.played) - before

        async with course.working():
            assert await matches_for("# 400", "A draft")
            assert not await matches_for("# 400", "The final text")
            assert await matches_for("# 400 \n# It reads report.md.", "A draft")
            assert await matches_for("# 400 \n# It reads report.md.", "The final text")


async def test_a_version_in_quick_succession_waits_and_an_old_one_gets_more(tmp_path, monkeypatch):
    with simulated_course(tmp_path, monkeypatch, students=2) as course:
        course.set_deadline(time.time() + 9 * DAY)
        steady = course.hand_in(1, 800, ago=DAY + 60)
        course.hand_in(2, 700, ago=120)
        hasty = course.hand_in(2, 900, ago=60)
        async with course.working():
            await course.until_scored()

        def allowances(later):
            now = time.time() + later
            return course.store.read(read_plan, course.assignment, now, ()).allowances

        assert allowances(0).keys() == {steady}
        assert allowances(QUICK_SUCCESSION).keys() == {steady, hasty}
        assert course.dice.within_class() == []


async def test_without_a_ladder_only_the_levels_with_points_are_played(tmp_path, monkeypatch):
    with simulated_course(tmp_path, monkeypatch, students=2) as course:
        course.set_deadline(time.time() + DAY, "ladder = false")
        hand_in_all(course, STRENGTHS[:2])
        async with course.working():
            await course.until_scored()
            await trio.sleep(4 * POLL)
        assert {sides[1] for sides in course.dice.played} == {"random", "greedy"}


async def test_a_bot_that_hangs_is_listed_with_that_and_not_with_its_consequence(
    tmp_path, monkeypatch
):
    class Hanging(Dice):
        def faults(self, match):
            return [(RoundFault(player=1, kind=kind, detail=""),) for kind in ("time", "silent")]

    with simulated_course(tmp_path, monkeypatch, students=2, dice=Hanging()) as course:
        hand_in_all(course, (800, 810))
        async with course.working():
            await course.until(lambda: course.rows("SELECT id FROM matches"))
        assert course.rows("SELECT DISTINCT fault1 FROM matches") == [("time",)]
        ((assessment,),) = course.rows("SELECT assessment FROM reports WHERE version = 1")
        assert b": time: " in assessment and b"silent" not in assessment


async def test_a_challenge_outlasts_a_failed_match_and_counts_for_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("gamehall.course.ladder.RETRY_PAUSE", 0)
    notes = []

    class Unreliable(Dice):
        async def play(self, match):
            notes.append(course.rows("SELECT note FROM jobs")[0][0])
            if len(notes) == 1:
                raise GamehallError("A worker at 10.0.0.7 was lost.")
            return await super().play(match)

    with simulated_course(tmp_path, monkeypatch, students=1, dice=Unreliable()) as course:
        await course.store.write(jobs.add_challenge, "arena", 1, ("random", "greedy"), 0)
        async with course.working():
            await course.until(lambda: not course.store.read(jobs.open_challenges, "arena"))
        assert notes == ["", HELD_UP]
        assert course.rows("SELECT rated FROM matches") == [(0,)]


async def test_a_bot_that_can_no_longer_be_built_holds_up_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr("gamehall.course.backoff.RETRY_PAUSE", 10**6)

    class WithoutJava(Dice):
        async def play(self, match):
            for entrant in match.entrants:
                if strength_of(entrant) == 800 and strength_of(match.entrants[1]) not in LEVELS:
                    raise CannotBuild(entrant, "It needs javac.")
            return await super().play(match)

    with simulated_course(tmp_path, monkeypatch, students=3, dice=WithoutJava()) as course:
        hand_in_all(course, (800, 810, 820))
        async with course.working():
            await course.until(lambda: len(course.dice.within_class()) >= 2)
        assert {*course.dice.within_class()} <= {(810, 820), (820, 810)}
