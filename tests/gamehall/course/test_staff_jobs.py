"""What staff have the real worker do, with matches that take no time."""

import time

import pytest
import trio

from gamehall.course import final, forgetting, rules, starting
from gamehall.course.queries import finals, jobs, versions
from gamehall.course.queries.decisions import Signature
from gamehall.course.refusal import Refusal
from gamehall.ranking.pairing import Schedule
from tests.gamehall.course.test_ladder import grade, hand_in_all, until_quiet
from tests.support.simulated import simulated_course


async def until_no_job(course):
    await course.until(lambda: course.store.read(jobs.next_staff_job, "arena") is None)
    assert course.rows("SELECT note FROM jobs WHERE outcome != ''") == []


async def test_a_final_has_the_ladders_best_and_goes_on_after_a_restart(tmp_path, monkeypatch):
    with simulated_course(tmp_path, monkeypatch, students=6) as course:
        with pytest.raises(Refusal, match="two students' bots"):
            course.store.transact(final.start, course.assignment, 5, 0)
        hand_in_all(course, (0, 300, 600, 900, 1200, 3000))
        async with course.working():
            await until_quiet(course)
            ladder = course.standings()
            for _ in range(2):  # As after a double click.
                await course.store.write(final.start, course.assignment, 5, 0)
            await until_no_job(course)
        finalists, played = (course.store.read(q, 1) for q in (finals.finalists, finals.outcomes))
        assert [each.alias for each in finalists.values()] == [each.alias for each in ladder[:5]]
        assert course.standings() == ladder

        # A colleague's page is from before that final. Only one that knows of it replaces it.
        course.store.transact(final.start, course.assignment, 5, 0, seen=0)
        assert course.store.read(jobs.latest_final, "arena").id == 1

        # A worker that is killed before the last match has stored this much.
        course.rows("DELETE FROM final_matches WHERE number = ?", len(played))
        course.rows("UPDATE jobs SET done = 0")
        before = len(course.dice.played)
        async with course.working():
            await until_no_job(course)
        assert len(course.dice.played) == before + 1
        schedule = Schedule.so_far(
            final.lineup_of(finalists), course.store.read(finals.outcomes, 1)
        )
        winner = max(schedule.reached, key=schedule.reached.get)
        assert schedule.complete and finalists[winner].version == 6
        course.store.transact(final.start, course.assignment, 5, 0, seen=1)
        assert course.store.read(jobs.latest_final, "arena").id == 2


async def test_matches_are_played_anew_only_when_staff_ask(tmp_path, monkeypatch):
    with simulated_course(tmp_path, monkeypatch, students=1) as course:
        played = course.dice.played
        course.store.transact(starting.prepare, course.course, time.time())
        version = course.hand_in(1, 1200)
        async with course.working():
            await course.until_scored()
            once = len(played)
            await course.store.write(jobs.add_staff_job, "arena", "redo", 0, version)
            await until_no_job(course)
            await course.until_scored()
        assert len(played) == 2 * once

        usual = "points = {protocol = 40, random = 10, greedy = 10}\nsettings = {size = 5}"
        course.set_deadline(course.assignment.deadline, usual=usual)
        course.store.transact(starting.prepare, course.course, time.time())
        basis = course.rows("SELECT basis FROM assignments")
        async with course.working():
            await course.until(lambda: course.rows("SELECT basis FROM assignments") != basis)
            await course.until_scored()
            assert len(played) == 2 * once
            assert course.store.read(versions.count_outdated, "arena") == 1
            signature = Signature(None, time.time(), "")
            await course.store.write(rules.start_new_checks, course.assignment, signature)
            await course.until_scored()
        assert len(played) > 2 * once
        assert course.rows("SELECT points, check_again FROM versions") == [(60, 0)]


def test_a_forgotten_student_leaves_no_name_in_the_graded_matches(tmp_path, monkeypatch):
    def files_with_her_name():
        files = filter(lambda path: path.is_file(), tmp_path.rglob("*"))
        return {path.name for path in files if b"Quillon" in path.read_bytes()}

    async def work():
        async with course.working():
            await grade(course)

    with simulated_course(tmp_path, monkeypatch, students=3) as course:
        course.rows("UPDATE people SET name = 'Quillon' WHERE id = 1")
        hand_in_all(course, (700, 800, 900))
        trio.run(work)
        assert "arena.db" in files_with_her_name()
        forgetting.forget(
            course.store, course.course, course.store.read(forgetting.traces_of, "0@example.org")
        )
        assert files_with_her_name() == set()
        trio.run(work)
        assert [each.team for each in course.standings()] in ([2, 3], [3, 2])
