"""Slip days and the penalty for each day."""

from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from gamehall.course.late_work import days_late
from gamehall.course.settings import parse_course
from tests.support.semester import DAY, DEADLINES

PER_DAY = "late_penalty_per_day = 20"


def late_by(semester, days, assignment="first"):
    semester.now = DEADLINES[assignment] + days * DAY


def cost(semester, version):
    receipt = semester.receipt(version)
    return receipt["slip_days"], receipt["late_penalty"]


@pytest.mark.parametrize(
    ("deadline", "arrived", "days"),
    [
        ("2031-03-29T23:59", "2031-03-29T23:59:00", 0),
        ("2031-03-29T23:59", "2031-03-29T23:59:01", 1),
        ("2031-03-29T23:59", "2031-03-30T23:59:00", 1),  # That day has 23 hours.
        ("2031-03-29T23:59", "2031-03-31T00:10:00", 2),
        ("2031-10-25T23:59", "2031-10-26T23:58:00", 1),  # That one has 25.
        ("2031-10-25T23:59", "2031-11-25T23:59:01", 32),
    ],
)
def test_days_are_the_calendars(deadline, arrived, days):
    text = f'time_zone = "Europe/Budapest"\n[assignments.arena]\ndeadline = {deadline}:00'
    assignment = parse_course(Path("course"), text).assignments["arena"]
    moment = datetime.fromisoformat(arrived).replace(tzinfo=ZoneInfo("Europe/Budapest"))
    assert days_late(assignment, assignment.deadline, moment.timestamp()) == days


def test_slip_days_go_before_any_penalty_and_last_for_the_whole_course(semester):
    semester.restart(top="slip_days = 3\n", each=PER_DAY)
    late_by(semester, 1.5)
    page = semester["eve"].read("/assignments/first")
    assert "3 of 3 slip days left" in page and "2 days late, which costs 2 slip days." in page
    assert cost(semester, semester.hand_in("eve", "1 1 1")) == (2, 0)
    assert "1 of 3 slip days left" in semester["eve"].read("/")

    late_by(semester, 2.5, "second")
    page = semester["eve"].read("/assignments/second")
    assert "3 days late, which costs 1 slip day and 40% of the points earned" in page
    assert cost(semester, semester.hand_in("eve", "1 1 1", "second")) == (1, 40)
    for name, total in {"first": 70, "second": 42}.items():
        semester.grade(name)
        semester.publish(name)
        assert semester.totals(assignment=name) == {"Eve": total}
    assert "1 slip day and 40%" in semester["eve"].read("/assignments/second/feedback")

    # An extension gives the days back. The later grade stays until it is published again.
    assert "Out of date" not in semester.staff.read("/")
    semester.staff.post(semester.team("eve") + "/extension", deadline="2031-01-14T00:00")
    assert semester.staff.read("/").count("Out of date: 1 published grade.") == 2
    assert "Out of date" not in semester["eve"].read("/")
    assert semester.totals(assignment="second") == {"Eve": 42}
    assert "is now 3 days late, which costs 3 slip days" in semester.staff.read(
        semester.record("eve", "second")
    )
    semester.publish("second")
    assert semester.totals(assignment="second") == {"Eve": 70}


def test_a_late_version_that_earns_no_more_spends_nothing(semester):
    semester.restart(top="slip_days = 2\n")
    punctual = semester.hand_in("eve", "1 0 1")
    late_by(semester, 0.5)
    semester.hand_in("eve", "1 0 2")
    assert semester.receipt(punctual)["active"]
    assert "2 of 2 slip days left" in semester["eve"].read("/")
    assert semester.receipt(semester.hand_in("eve", "1 1 2"))["active"]
    assert "1 of 2 slip days left" in semester["eve"].read("/")
    semester["eve"].post(f"/submissions/{punctual}/activate")
    assert "2 of 2 slip days left" in semester["eve"].read("/")


def test_each_member_of_a_new_pair_pays_with_her_own_days(semester):
    semester.restart(top="slip_days = 1\n")
    semester.pair("second", ann="Green", eve="Green")
    late_by(semester, 0.5)
    semester.hand_in("eve", "1 1 1")
    late_by(semester, 0.5, "second")
    semester.hand_in("ann", "1 1 1", "second")
    semester.grade("second")
    semester.publish("second")
    assert semester.totals(assignment="second") == {"Ann": 70, "Eve": 63}
    assert semester.totals("grades.csv", "second") == {"Ann (Green)": 70, "Eve (Green)": 63}


def test_work_that_staff_count_as_punctual_spends_nothing(semester):
    semester.restart(top="slip_days = 2\n")
    late_by(semester, 1.5)
    semester.hand_in("eve", "1 1 1")
    assert "0 of 2 slip days left" in semester["eve"].read("/")
    semester.staff.post(semester.team("eve") + "/corrections", late="no", reason="She was ill")
    assert "2 of 2 slip days left" in semester["eve"].read("/")


def test_the_penalty_for_each_day_takes_no_more_than_all(semester):
    semester.restart(each="late_penalty_per_day = 40")
    for days, penalty in [(0.1, 40), (1.1, 80), (2.1, 100)]:
        late_by(semester, days)
        assert cost(semester, semester.hand_in("eve", f"1 1 {days}")) == (0, penalty)
    semester.grade()
    assert semester.totals("grades.csv") == {"Eve": 42}


def test_she_is_told_before_an_upload_takes_slip_days_from_a_later_assignment(semester):
    close = {"first": DEADLINES["first"], "second": DEADLINES["first"] + DAY / 4}
    semester.restart(top="slip_days = 2\n", deadlines=close)
    late_by(semester, 0.5)
    later = semester.hand_in("eve", "1 1 1", "second")
    warning = "your late work in second would lose slip days"
    assert warning not in semester["eve"].read("/assignments/first")  # One day is enough for each.
    late_by(semester, 1.5)
    assert warning in semester["eve"].read("/assignments/first")
    assert cost(semester, later) == (1, 0)
    semester.hand_in("eve", "1 1 1")
    assert cost(semester, later) == (0, 10)
    assert warning not in semester["eve"].read("/assignments/first")
