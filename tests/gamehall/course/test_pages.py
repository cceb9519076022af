"""What students' pages say in a large class, after a slip, and while work is waiting."""

import threading

import pytest

from gamehall.course.queries import assignments, matches, ratings
from gamehall.course.queries.assignments import QueueState
from gamehall.course.queries.ratings import VersionRating
from gamehall.course.site.pages import templates
from tests.support.semester import field, words

pytestmark = pytest.mark.portable


def test_no_page_is_made_on_the_event_loop(semester, monkeypatch):
    """There it would delay the stamp of an upload."""
    threads, get_template = set(), templates.get_template

    def noting_the_thread(*names):
        threads.add(threading.current_thread())
        return get_template(*names)

    monkeypatch.setattr(templates, "get_template", noting_the_thread)
    for path in ("/", "/assignments/first/ladder", "/staff/first", "/nowhere"):
        semester.staff.get(path)
    assert threads and threading.current_thread() not in threads


def test_a_long_ladder_comes_in_pages_and_leads_to_ones_own(semester, monkeypatch):
    monkeypatch.setattr("gamehall.course.site.ladder._PLACES_ON_A_PAGE", 2)
    handed_in = [semester.hand_in(name, "1 1 1") for name in ("ann", "cy", "eve")]
    rated = [VersionRating(each, 1000 - each, 50, 10) for each in handed_in]
    semester.store.transact(ratings.save, rated, 0)
    first = semester["eve"].get("/assignments/first/ladder")
    assert "Page 1 of 2" in words(first) and "997" not in words(first)
    assert '<a href="?page=2">Your place' in first.text
    assert "997" in semester["eve"].read("/assignments/first/ladder?page=99")


def test_the_matches_of_a_team_are_found_through_indexes(semester):
    def plan(db):
        statements = []
        db.set_trace_callback(statements.append)
        matches.of_team(db, "first", 1, limit=10)
        db.set_trace_callback(None)
        return [row[3] for row in db.execute(f"EXPLAIN QUERY PLAN {statements[0]}")]

    steps = semester.store.read(plan)
    assert any("as_side1" in step for step in steps)
    assert not [step for step in steps if step.startswith("SCAN matches")]


def test_a_waiting_upload_has_its_place_and_an_estimate(semester):
    waiting = [semester[name].upload("1 1 1", to="first").json["id"] for name in ("ann", "cy")]
    state = QueueState(checks=waiting, points=[], at_once=1, seconds={"check": 60})
    semester.store.transact(assignments.set_queue_state, "first", state)
    told = semester["cy"].get(f"/api/submissions/{waiting[1]}").json["waiting"]
    assert (told["for"], told["place"], told["seconds"]) == ("check", 2, 180)
    page = semester["cy"].read(f"/submissions/{waiting[1]}")
    assert "number 2" in page and "3.0 min" in page


def test_a_ladder_name_is_confirmed_and_a_refusal_keeps_what_was_typed(semester):
    eve, path = semester["eve"], f"/teams/{semester.team('eve').rpartition('/')[2]}/alias"
    refused = eve.post(path, alias="Strong")
    assert refused.status == 409 and "built-in level" in words(refused)
    assert field(refused, "alias") == "Strong"
    assert "is now Owl" in eve.read(eve.post(path, alias="Owl").headers["location"])


def test_once_it_is_published_the_grade_replaces_the_points_so_far(semester):
    semester.hand_in("eve", "1 1 1")
    assert "points so far" in semester["eve"].read("/")
    semester.grade()
    semester.publish()
    for path in ("/", "/assignments/first"):
        page = semester["eve"].read(path)
        assert "The grade is 70 of 70" in page
        assert "points so far" not in page.lower() and "Decided after the deadline" not in page


def test_an_unknown_address_is_a_page_of_the_site(semester):
    answer = semester["eve"].get("/assignments/first/nowhere")
    assert answer.status == 404 and "no such page" in answer.text and "Sign out" in answer.text


def test_two_courses_on_one_host_have_a_cookie_each(semester):
    token = semester["eve"].headers["Authorization"].split()[1]
    answers = [semester["eve"].ask("POST", f"/sign-in/{token}", host=f"uni:{n}") for n in (1, 2)]
    assert len({each.headers["set-cookie"].partition("=")[0] for each in answers}) == 2
