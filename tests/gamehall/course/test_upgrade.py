"""What the decisions and grades of a course of format 1 become. `test_releases` serves one."""

import contextlib
import shutil

import pytest

from gamehall.course import counting, marking, publishing, starting, store
from gamehall.course.history import history_of
from gamehall.course.queries import decisions, grades, versions
from gamehall.course.queries.decisions import Signature
from gamehall.course.review import State, review_class
from gamehall.course.settings import parse_course
from gamehall.storage.files import open_for_writing
from tests.support.course import rows
from tests.support.surface import STORED

TEACHER = Signature(decider=8, time=2e9)
TOTALS = {"Anna": 70, "Dani": 56.65, "Eszter": 12, "Feri": None, "Béla": 69.17, "Cili": 69.17}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED / "course", tmp_path / "course")


@contextlib.contextmanager
def upgraded(folder):
    course = parse_course(folder, (folder / "course.toml").read_text("utf-8"))
    with open_for_writing(str(folder / store.FILE), store.SCHEMA) as db:
        warnings = starting.prepare(db, course, now=2e9)
        yield db, course, course.assignments["arena"], warnings


def reviews(db, assignment):
    return {each.person.name.split()[0]: each for each in review_class(db, assignment)}


def test_every_grade_choice_extension_and_correction_is_kept(folder):
    pages = dict(rows(folder, "SELECT total, page FROM grades"))
    (extension,) = rows(folder, "SELECT * FROM extensions")
    for _ in range(2):
        with upgraded(folder) as (db, course, arena, warnings):
            found = reviews(db, arena)
            assert warnings == []
            assert {
                name: each.published and each.published.total for name, each in found.items()
            } == TOTALS
            for each in (each for each in found.values() if each.published):
                assert (each.state, each.published.full_marks) == (State.PUBLISHED, 85)
                assert grades.page(db, each.published.id) == pages[each.published.total]
            assert found["Eszter"].version.chosen is not None
            assert [each.add for each in found["Cili"].current.corrections] == [5]
            assert len(history_of(db, course, arena, 3, for_staff=True)) == 5
        assert rows(folder, "SELECT * FROM extensions") == [pytest.approx(extension, abs=1e-5)]


def test_an_old_grade_goes_out_of_date_and_stays_published(folder):
    with upgraded(folder) as (db, _, arena, _):
        counting.choose(db, arena, 1, TEACHER, holds=True)
        marking.import_file(db, arena, b"name,add,reason\ndani@example.org,1,Appeal", TEACHER)
        publishing.publish_class(db, arena, TEACHER)
        found = reviews(db, arena)
        assert [name for name, each in found.items() if each.changes] == ["Anna", "Dani"]
        assert (found["Anna"].published.total, found["Anna"].total) == (70, None)


def test_grades_that_were_not_published_can_be_without_grading_again(folder):
    rows(folder, "UPDATE grades SET shown = 0")
    with upgraded(folder) as (db, _, arena, _):
        assert not any(each.published for each in reviews(db, arena).values())
        publishing.publish_class(db, arena, TEACHER)
        assert reviews(db, arena)["Béla"].published.total == TOTALS["Béla"]


def test_what_meant_something_else_keeps_its_old_meaning(folder):
    """A later upload ended a choice, and a member's id in a correction stood for her team."""
    rows(folder, "UPDATE versions SET chosen = arrived + 1 WHERE id = 1")
    (folder / "results/arena/corrections.csv").write_text("name,add,reason\nbela@example.org,2,Why")
    with upgraded(folder) as (db, _, arena, _):
        assert versions.active_of_team(db, arena, 1).id == 2
        assert [each.what.holds for each in decisions.on_person(db, "arena", 1)[:2]] == [
            True,
            False,
        ]
        assert [each.add for each in reviews(db, arena)["Cili"].current.corrections] == [2]
