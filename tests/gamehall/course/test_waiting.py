"""What a student goes through while her upload waits: an endless build, and a site that is away."""

import pytest
import trio
from click.testing import CliRunner

from gamehall.cli import submit
from gamehall.course.client import CourseClient
from gamehall.course.queries import assignments, versions
from gamehall.course.queries.assignments import QueueState
from gamehall.course.waiting import wait_of
from gamehall.grading.grader import Grader
from tests.support.dice import strength_of
from tests.support.ports import dead_port
from tests.support.simulated import simulated_course


async def test_an_endless_build_does_not_hold_up_its_own_repair(tmp_path, monkeypatch):
    endless, building = 700, set()

    async def build_output(grader, entrant):
        async with grader._builds.slots:
            if strength_of(entrant) == endless:
                building.add(entrant.name)
                try:
                    await trio.sleep_forever()
                finally:
                    building.clear()
        return ""

    monkeypatch.setattr(Grader, "build_output", build_output)
    monkeypatch.setattr("gamehall.course.shares.LONG_BUILD_TIME", 0)
    with simulated_course(tmp_path, monkeypatch, students=1) as course:

        def version(number):
            return course.store.read(versions.by_id, course.assignment, number)

        first = course.hand_in(1, endless)
        async with course.working():
            await course.until(lambda: course.store.read(wait_of, version(first)).long_build)
            repaired = course.hand_in(1, 800)
            await course.until(lambda: version(repaired).status == "passed" and building)
            assert version(first).is_waiting and not version(first).delay
            await course.store.write(versions.set_aside, first)
            await course.until(lambda: not building)


def test_a_long_build_is_named_and_has_no_estimate(semester):
    version = semester["cy"].upload("1 1 1", to="first").json["id"]
    semester.store.transact(versions.begin_check, version)
    state = QueueState(seconds={"check": 12}, long_builds=[version])
    semester.store.transact(assignments.set_queue_state, "first", state)
    told = semester["cy"].get(f"/api/submissions/{version}").json["waiting"]
    assert told["long_build"] and told["seconds"] is None
    page = semester["cy"].read(f"/submissions/{version}")
    assert "takes long" in page and "should take" not in page


@pytest.mark.parametrize("comes_back", [True, False])
def test_submit_waits_through_a_restart_and_tells_the_points(
    semester, tmp_path, monkeypatch, comes_back
):
    receipt = semester["eve"].get(f"/api/submissions/{semester.hand_in('eve', '1 1 1')}").json
    really_ask, asked = CourseClient.status, []

    def status(client, submission):
        asked.append(submission)
        return receipt if comes_back and len(asked) > 1 else really_ask(client, submission)

    monkeypatch.setattr(CourseClient, "submit", lambda *_: receipt)
    monkeypatch.setattr(CourseClient, "status", status)
    monkeypatch.setattr(submit, "_POLL", 0)
    monkeypatch.setattr(submit, "_TRIES", 2)
    monkeypatch.setattr("click.get_app_dir", lambda _: str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")
    with dead_port() as port:
        link = f"http://127.0.0.1:{port}/sign-in/abc"
        done = CliRunner().invoke(submit.command, ["first", __file__, "--link", link])
    assert "Trying again" in done.stderr
    if comes_back:
        assert f"points so far: {receipt['points']:g} of {receipt['full_marks']:g}" in done.stdout
    else:
        assert "handed in all the same" in str(done.exception)
