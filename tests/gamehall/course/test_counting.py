"""Which version counts, and when it is late."""

import itertools
from datetime import date
from pathlib import Path

import pytest

from gamehall.course.queries import jobs, versions
from gamehall.course.settings import first_text, parse_course
from tests.support.semester import DAY, DEADLINES, field, written

DEADLINE = DEADLINES["first"]


def active(semester, *candidates):
    (version,) = (each for each in candidates if semester.receipt(each)["active"])
    return version


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_most_checked_points_count_and_among_equals_the_newest(semester, order):
    uploads = [
        semester["eve"].upload(content, to="first").json["id"]
        for content in ("0.8 1 1", "0.8 0 1", "0.3 1 1")
    ]
    for number in order:
        semester.check(uploads[number])
    assert active(semester, *uploads) == uploads[1]


def test_a_late_version_takes_over_only_once_it_is_known_to_earn_more(semester):
    punctual = semester.hand_in("eve", "1 0 1")
    semester.now = DEADLINE
    same = semester.hand_in("eve", "1 0 1")
    assert active(semester, punctual, same) == punctual
    assert semester.receipt(same)["points"] == 36
    assert "Choosing it costs 4 points." in semester["eve"].read(f"/submissions/{same}")

    better = semester["eve"].upload("1 1 1", to="first").json["id"]
    semester.check(better)
    assert active(semester, punctual, better) == punctual and semester.to_score() == [better]
    semester.score(better)
    assert active(semester, punctual, better) == better
    assert "45 of 50 points so far" in semester["eve"].read("/")
    semester.hand_in("eve", "1 0 1")
    semester.restart()
    assert active(semester, punctual, better) == better

    # A tenth of a report of 40 points is more than the level has gained.
    semester.restart(report=40)
    assert active(semester, punctual, better) == punctual
    assert "Eve (version 1 in place of 3)" in semester.warnings[0]


def test_a_choice_says_what_it_costs_and_holds_until_it_is_ended(semester):
    eve = semester["eve"]
    broken, good = semester.hand_in("eve", "0 0 1"), semester.hand_in("eve", "1 1 1")
    page = eve.read(f"/submissions/{broken}")
    assert "Choosing it costs 50 points." in page and "I accept fewer points" in page
    eve.post(f"/submissions/{broken}/activate")
    newer = semester.hand_in("eve", "1 1 1")
    assert active(semester, broken, good, newer) == broken
    assert "Version 1 was chosen, so newer ones do not count" in eve.read("/assignments/first")
    eve.post(f"/submissions/{broken}/activate", undo="yes")
    assert active(semester, broken, good, newer) == newer
    semester.now = DEADLINE + 4 * DAY
    assert "Make this one active" not in eve.read(f"/submissions/{good}")
    assert "Make this one active" in semester.staff.read(f"/submissions/{good}")


def test_the_later_of_the_extension_and_the_deadline_holds(semester):
    extension = f"{semester.team('eve')}/extension"
    semester.staff.post(extension, deadline="2031-01-12T08:30", reason="Ill")
    assert field(semester.staff.get(semester.team("eve")), "deadline") == "2031-01-12T08:30"
    assert semester.staff.post(extension, deadline="").status == 400
    semester.now = DEADLINE + 2 * DAY
    version = semester.hand_in("eve", "1 1 1")
    assert semester.receipt(version)["late"]
    semester.restart(deadlines={"first": DEADLINE + 3 * DAY})
    assert not semester.receipt(version)["late"]

    semester.restart()
    semester.staff.post(extension, deadline=written(DEADLINE + 3 * DAY))
    assert not semester.receipt(version)["late"]
    semester.staff.post(extension, remove="yes")
    assert semester.receipt(version)["late"]
    history = semester["eve"].read("/assignments/first/history")
    assert "Tess Extended the deadline to 2031-01-12 08:30:00 UTC. Ill" in history
    assert "Removed the extension." in history


def test_late_days_are_the_calendars():
    text = first_text("", date(2031, 8, 15)).replace('"UTC"', '"Europe/Budapest"')
    course = parse_course(Path(), text.replace("2031-10-24T23:59:59", "2031-10-25T20:00:00"))
    assignment = course.assignments["arena"]
    assert course.moment(assignment.deadline) == "2031-10-25 20:00:00 CEST"
    assert course.moment(assignment.closing(assignment.deadline)) == "2031-10-27 20:00:00 CET"


def test_a_changed_rubric_changes_the_points_of_every_version(semester):
    first, second = semester.hand_in("eve", "1 1 1"), semester.hand_in("eve", "0.5 1 1")
    semester.restart(protocol=80)
    assert semester.receipt(first)["points"] == 90
    assert "version 1 has 80" in semester["eve"].read(f"/submissions/{second}")


def test_an_upload_that_cannot_be_checked_holds_up_no_grading(semester):
    stuck = semester["eve"].upload("1 1 1", to="first").json["id"]
    semester.store.transact(versions.put_off, stuck, "Go is not installed.")
    good = semester.hand_in("eve", "0.5 1 1")
    semester.grade()
    assert semester.totals("grades.csv") == {"Eve": 50}
    remarks = semester.staff.get("/staff/first/files/remarks.txt").text
    assert "Version 1 of Eve is not checked, and was left out. Go is not installed." in remarks

    semester.staff.post(f"/submissions/{stuck}/set-aside", reason="No Go here")
    semester.check(stuck)  # A check that was under way ends afterwards.
    assert (
        semester.receipt(stuck)["status"] == "set aside" and active(semester, stuck, good) == good
    )
    assert semester["eve"].post(f"/submissions/{stuck}/activate").status == 409
    semester.staff.post(f"/submissions/{stuck}/set-aside", undo="yes")
    semester.check(stuck)
    assert active(semester, stuck, good) == stuck


def test_a_job_is_started_once_can_be_cancelled_and_shows_its_failure(semester):
    semester.now = DEADLINE
    semester.grade()
    assert "failed Grading of" in semester.staff.read("/staff/first")
    semester["eve"].upload("1 1 1", to="first")
    semester.staff.post("/staff/first/grade")
    job = semester.store.read(jobs.next_staff_job, "first")
    semester.store.transact(jobs.set_note, job.id, "Begun.")
    semester.staff.post("/staff/first/grade")
    assert semester.staff.post(f"/staff/first/jobs/{job.id}/cancel").status == 303
    semester.run_job(job=job)  # It would wait for the upload for ever.
    assert semester.store.read(jobs.next_staff_job, "first") is None
    assert "Tess has cancelled it." in semester.staff.read("/staff/first")
