"""A course's settings, class lists, teams and ratings, without a site."""

import sqlite3
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from gamehall.contest.ladder import Ladder, Placing, RatedMatch
from gamehall.course import aliases, enrolment, store
from gamehall.course.class_list import Listed, parse_class_list
from gamehall.course.refusal import Refusal
from gamehall.course.settings import first_text, parse_course

pytestmark = pytest.mark.portable

TEXT = first_text('Pro "1"', date(2031, 1, 1))


def course_with(old="", new=""):
    return parse_course(Path(), TEXT.replace(old, new, 1))


def test_a_new_course_has_both_assignments_and_deadlines_in_its_zone():
    course = course_with('"UTC"', '"Europe/Budapest"')
    assert (course.title, list(course.assignments)) == ('Pro "1"', ["arena", "poker"])
    due = datetime.fromtimestamp(course.assignments["arena"].deadline, UTC)
    assert due == datetime(2031, 3, 12, 22, 59, 59, tzinfo=UTC)
    assert [each.rubric.full_marks for each in course.assignments.values()] == [100, 100]
    own_offset = course_with("23:59:59", "23:59:59-05:00").assignments["arena"]
    assert own_offset.deadline == due.timestamp() + 6 * 3600


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "has format 2"),
        ('"UTC"', '"Budapest"', "no time zone 'Budapest'"),
        ("T23:59:59", "", "needs a time too"),
        ("late_days", "late_day", r"assignments.arena\]: .*Did you mean 'late_days'"),
        ("size = 7", "size = 1", "'size': Expected `int` >= 3"),
        ("size = 7", 'sandbox = "none"', "there is no 'sandbox'"),
        ("protocol = 40", "protocl = 40", "Did you mean 'protocol'"),
        (":8000", ":8000/games", "no path"),
    ],
)
def test_a_slip_in_the_settings_is_named(old, new, message):
    with pytest.raises(ValueError, match=message):
        course_with(old, new)


@pytest.mark.parametrize(
    ("text", "person"),
    [
        ("Name;E-mail;Role\nÁcs Anna;a@b.hu;TA", ("Ács Anna", "a@b.hu", "", None, "staff")),
        (
            "Student,ID,SIS User ID,SIS Login ID,Section\n  Points Possible,,,,\n"
            '"Ács, Anna",7,,a@b.hu,A\n"Student, Test",9,,f00,A',
            ("Ács, Anna", "a@b.hu", "7", None, None),
        ),
        (
            '"First name","Last name","Email address",Groups\nAnna,Ács,a@b.hu,Monday',
            ("Anna Ács", "a@b.hu", "", None, None),
        ),
        (
            "Identifier,Full name,Email address,Status\nParticipant 4,Anna Ács,a@b.hu,Submitted",
            ("Anna Ács", "a@b.hu", "", None, None),
        ),
    ],
)
def test_class_lists_of_each_kind(text, person):
    assert parse_class_list(text.encode("utf-8-sig"))[0] == [person]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A,a@b.hu,\nB,A@b.hu,", "lines 2 and 3 both have a@b.hu"),
        ("A,a.b.hu,", "line 2: A has no email address"),
        ("A,a@b.hu,boss", "not 'boss'"),
        ("", "nobody"),
    ],
)
def test_a_doubtful_class_list_is_refused(rows, message):
    with pytest.raises(ValueError, match=message):
        parse_class_list(f"name,email,role\n{rows}".encode())


@pytest.fixture
def db():
    db = sqlite3.connect(":memory:")
    db.executescript(";".join(store.SCHEMA.migrations))
    listed = [Listed(name, f"{name}@b.hu", "", None, None) for name in "ab"]
    enrolment.enrol(db, course_with(), listed, now=0)
    yield db
    db.close()


@pytest.mark.parametrize("alias", ["", "x" * 31, "OWL", "greedy", "bot 9"])
def test_an_alias_cannot_pass_for_another(db, alias):
    aliases.set_alias(db, 1, "Owl", ())
    with pytest.raises(Refusal):
        aliases.set_alias(db, 2, alias, ["greedy"])


def test_ratings_hang_on_the_levels_and_on_replaced_versions():
    placings = [
        Placing("", "one", {"greedy": (30, 30)}, 30),
        Placing("", "two", {}, 0),
        Placing("", "new", {}, 0),
    ]
    results = [RatedMatch("two", "old", 1, 1), RatedMatch("two", "unknown", 2, 0)] * 30
    ladder = Ladder(placings, {"random": 0, "greedy": 800}, {"old": 1500}, results)
    one, two, new = ladder.ratings.values()
    assert abs(one.elo - 800) < 10 and abs(two.elo - 1500) < 10 and two.matches == 30
    assert max(one.margin, two.margin) < 100 and new.margin > 1000
    assert ladder.next_matches({"one": 9, "two": 99}, most=2) == [], "Their order is not in doubt."
    assert ladder.next_matches({"one": 0, "new": 1}, most=2) == [("new", "one")]


def test_an_assignment_has_a_ladder_if_playing_well_earns_points():
    def has_ladder(lines):
        text = f"[assignments.arena]\ndeadline = 2031-01-01T00:00:00\n{lines}"
        return parse_course(Path(), text).assignments["arena"].has_ladder

    assert has_ladder("") and not has_ladder("ladder = false")
    assert not has_ladder("points = {protocol = 1}")
    assert has_ladder("points = {protocol = 1}\nladder = true")
