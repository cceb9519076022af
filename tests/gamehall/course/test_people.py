"""What staff do for people on the pages: add, change and remove them, and upload for them."""

import re

from tests.support.semester import DAY, DEADLINES, Caller, field, words


def test_a_person_is_added_changed_removed_and_brought_back(semester):
    added = semester.staff.post("/people", name="Flo", email="flo@uni.edu")
    semester.callers["flo"] = flo = Caller(semester, re.search(r"sign-in/(\w+)", added.text)[1])
    version = semester.hand_in("flo", "1 1 1")
    page = f"/people/{semester.person('flo')}"
    details = {"name": "Flóra", "email": "flora@uni.edu"}
    assert semester.staff.post(page, **details).status == 303
    assert "Flóra" in flo.read("/")

    semester.staff.post(page, **details, remove="yes")
    assert flo.get("/").status == 401 and "Flóra" not in semester.staff.read("/staff/first")
    again = semester.staff.post("/people", name="Flo again", email="FLORA@uni.edu")
    assert "To bring her back, change her role" in words(again)
    assert field(again, "name") == "Flo again"
    semester.staff.post(page, **details, role="student")
    assert flo.get(f"/api/submissions/{version}").json["active"]
    assert "Changed the role from student to left." in flo.read("/assignments/first/history")


def test_a_change_that_would_do_harm_is_refused_and_keeps_what_was_typed(semester):
    page = f"/people/{semester.person('eve')}"
    seen = field(semester.staff.get(page), "seen")
    semester["tom"].post(page, name="Evelyn", email="eve@uni.edu", seen=seen)
    for email, reason in [
        ("eve@uni.edu", "meanwhile this has become Evelyn"),
        ("ann@uni.edu", "Ann has this address already"),
        ("eve at uni", "an email address is like"),
    ]:
        refused = semester.staff.post(page, name="Éva", email=email, seen=seen)
        assert reason in words(refused) and field(refused, "name") == "Éva"
    own = f"/people/{semester.person('tess')}"
    assert semester.staff.post(own, name="Tess", email="tess@uni.edu", remove="yes").status == 409


def test_staff_upload_with_the_time_of_her_mail(semester):
    semester.now = DEADLINES["first"] + 5 * DAY
    assert semester["bob"].upload("1 1 1", to="first").status == 403

    def upload(arrived):
        fields = {"member": semester.person("bob"), "arrived": arrived, "reason": "By mail"}
        return semester.staff.send(
            semester.team("bob") + "/submissions", {"bot.py": "1 1 1"}, **fields
        )

    for arrived, reason in [
        ("2031-01-15T12:00", "set an extension first"),
        ("2031-02-01T12:00", "has not come yet"),
        ("2030-01-12T12:00", "Check the year"),
        ("2031-01-10", "Give the time of arrival like"),
    ]:
        assert reason in words(refused := upload(arrived)) and 'value="By mail"' in refused.text
    for _ in range(2):  # As after a double click.
        assert upload("2031-01-10T23:50").headers["location"] == "/submissions/1"
    receipt = semester["ann"].get("/api/submissions/1").json
    assert (receipt["late"], receipt["uploaded_by"]) == (False, "Tess")
    page = semester["bob"].read("/submissions/1")
    assert "from Bob at 2031-01-10 23:50" in page and "Tess, of the staff, uploaded it" in page
    assert "By mail" in semester["ann"].read("/assignments/first/history")


def test_a_refused_extension_keeps_what_was_typed(semester):
    route = semester.team("eve") + "/extension"
    refused = semester.staff.post(route, deadline="2031-01-02T12:00", reason="A long story")
    assert refused.status == 400 and "must end after the usual deadline" in words(refused)
    assert field(refused, "deadline") == "2031-01-02T12:00" and "A long story" in refused.text


def test_pairs_for_no_assignment_do_not_join_those_who_have_each_handed_in(semester):
    semester.pair(flo="")
    own = semester.hand_in("eve", "1 1 1")
    semester.hand_in("flo", "1 0 1")
    remarks = semester.pair(eve="Green", flo="Green")
    assert "would join teams that have each handed in" in " ".join(remarks)
    assert semester["flo"].get(f"/submissions/{own}").status == 404
    assert semester.team("eve", "second") == semester.team("flo", "second")
