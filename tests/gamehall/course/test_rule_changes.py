"""A course.toml that changes in mid-term."""

import pytest
import trio

from gamehall.course.reloading import Reloader
from tests.support.semester import DAY, DEADLINES, START, field, settings_text, words, written


@pytest.fixture
def reloader(semester, monkeypatch):
    """It only notes the courses that it would put in force."""

    async def put_in_force(course):
        taken.append(course)

    async def no_launchers(course):
        pass

    taken = []
    monkeypatch.setattr("gamehall.course.reloading.require_launchers", no_launchers)
    semester.site.reloader = Reloader(semester.course, "none", put_in_force)
    semester.site.reloader.taken = taken
    return semester.site.reloader


def test_a_bad_file_is_refused_on_the_staffs_page_until_it_is_mended(semester, reloader):
    file = semester.folder / "course.toml"
    for text, reason in [("title = ", "not valid TOML"), (settings_text(size=99), "size")]:
        file.write_text(text)
        trio.run(reloader.reload)
        page = semester.staff.read("/staff/first")
        assert "the settings from before it hold" in page and reason in page
        assert "refused" not in semester["ann"].read("/") and reloader.taken == []
    file.write_text(settings_text(size=5))
    trio.run(reloader.reload)
    assert "refused" not in semester.staff.read("/staff/first") and len(reloader.taken) == 1


def test_the_page_saves_only_good_settings_and_overwrites_no_colleague(semester, reloader):
    file, seen = semester.folder / "course.toml", field(semester.staff.get("/settings"), "seen")
    before = file.read_text()
    for text, reason in [
        (settings_text(size=99), "size"),
        (settings_text(top='url = "https://other.example"\n'), "only in the file on the server"),
        (settings_text().replace("size = 7", 'mount = ["/"]'), "only in the file on the server"),
        (settings_text().replace('"arena"', '"given/x.py"'), "only in the file on the server"),
    ]:
        refused = semester.staff.post("/settings", text=text, seen=seen)
        assert refused.status == 400 and reason in words(refused) and file.read_text() == before
    assert semester["tom"].post("/settings", text=settings_text(size=5), seen=seen).status == 303
    clash = semester.staff.post("/settings", text=settings_text(size=6), seen=seen)
    assert clash.status == 409 and "size = 6" in clash.text and "size = 5" in file.read_text()
    assert [each.assignments["first"].exercise.settings["size"] for each in reloader.taken] == [5]


def test_verdicts_stand_until_staff_start_the_new_checks(semester):
    own = [semester.hand_in("eve", "1 1 1"), semester.hand_in("ann", "0.5 0 1")]
    semester.restart(size=5)
    page = semester["eve"].read("/assignments/first")
    assert "The setting size was 7, and is now 5." in page and "Staff will start" in page
    assert "first has 2 verdicts from before" in semester.staff.read("/staff/first")
    assert "In the queue: 0" in semester.staff.read("/staff/first")

    semester.staff.post("/staff/first/recheck")
    assert "In the queue: 2" in semester.staff.read("/staff/first")
    assert semester.receipt(own[0])["points"] == 50
    assert "checked again under the new rules" in semester["ann"].read("/assignments/first")
    for version in own:
        semester.check(version)
    page = semester.staff.read("/staff/first")
    assert "In the queue: 0" in page and "from before" not in page


def test_a_change_that_bears_on_no_verdict_asks_for_no_check(semester):
    semester.hand_in("eve", "1 1 1")
    semester.restart(size=5)
    semester.restart(protocol=30, deadlines=DEADLINES | {"first": DEADLINES["first"] + DAY})
    page = semester["eve"].read("/assignments/first")
    assert "was 2031-01-11 00:00:00 UTC, and is now 2031-01-12" in page
    assert "The worth of protocol was 40, and is now 30." in page
    assert "from before" not in semester.staff.read("/staff/first")


def test_students_are_not_told_of_changes_from_before_it_opened(semester):
    semester.restart(each=f"opens = {written(START + DAY)}", size=5)
    semester.now = START + DAY
    assert "have changed" not in semester["eve"].read("/assignments/first")
