"""Publishing, marks and corrections."""

import inspect
import re

import pytest

from gamehall.grading import similarity
from tests.support.semester import DAY, DEADLINES, field, words, written
from tests.support.tournament import write_files, zipped


@pytest.fixture
def published(semester):
    """Red has 70 and is the strongest. Eve has 60."""
    semester.hand_in("ann", "1 1 2")
    semester.hand_in("eve", "1 1 1")
    semester.grade()
    semester.publish()
    assert semester.totals() == {"Ann": 70, "Bob": 70, "Eve": 60}
    return semester


@pytest.fixture
def marking(semester):
    semester.restart(report=20)
    for name in ("ann", "cy", "eve"):
        semester.hand_in(name, "1 1 1")
    semester.grade()
    return semester


def send(semester, text, who="tess", route="corrections"):
    return semester[who].send(f"/staff/first/{route}", {"c.csv": text}, "corrections")


def test_a_grade_names_its_version_and_the_digest_of_its_receipt(published):
    digest = published.receipt(2)["digest"]
    feedback = published["eve"].read("/assignments/first/feedback")
    assert "This is the grade of version 1." in feedback and digest in feedback
    for file in ("grades.csv", "published.csv"):
        (row,) = (each for each in published.sheet(file) if each["name"] == "Eve")
        assert (row["version"], row["digest"]) == ("1", digest)


def test_settling_one_appeal_moves_nobody_elses_grade(published):
    staff = published.staff
    export = "Student,ID,first (5)\nPoints Possible,,70\nAnn,1,\nEve,2,\n"
    page = published["ann"].get("/assignments/first/feedback").body
    staff.post(f"{published.team('eve')}/extension", deadline=written(DEADLINES["first"] + DAY))
    published.hand_in("eve", "1 1 4")
    assert "It is for version 1. Another version counts now" in published["eve"].read(
        "/assignments/first"
    )
    assert "It is for version 1, and now version 2 counts." in staff.read("/staff/first/grades")
    assert staff.post(f"{published.record('eve')}/publish", shown="yes").status == 409

    staff.send("/staff/first/grade", {"export.csv": export}, "gradebook")
    published.run_job()
    assert (
        "Ann Red 70 60 out of date The points for 'class' were 20, and are 10 now."
        in staff.read("/staff/first/grades")
    )
    assert "Publish the grades" not in staff.read("/staff/first")
    staff.post(f"{published.record('eve')}/publish", shown="yes", reason="Her appeal")
    assert published.totals() == {"Ann": 70, "Bob": 70, "Eve": 70}
    assert published["ann"].get("/assignments/first/feedback").body == page
    assert [row["first (5)"] for row in published.sheet("published-gradebook.csv")[1:]] == [
        "70.00"
    ] * 2
    assert "Tess Published the grade 70, for version 2. Her appeal" in staff.read(
        published.record("eve")
    )


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"size": 5}, "These settings have changed: size."),
        ({"report": 20}, "The rubric has changed. The mark for 'report' is missing."),
        ({"deadlines": {"first": DEADLINES["first"] - 11 * DAY}}, "now counts as late"),
    ],
)
def test_staff_see_why_a_grade_is_out_of_date(published, settings, why):
    published.restart(**settings)
    assert why in published.staff.read("/staff/first/grades")
    assert "The grade is 60 of 70." in published["eve"].read("/")
    published.restart()
    assert "2 with no grade, 3 published." in published.staff.read("/staff/first/grades")


def test_staff_are_told_when_the_files_are_older_than_the_rubric_or_the_deadline(marking):
    def are_old():
        return "These files are older" in marking.staff.read("/staff/first/grades")

    assert not are_old()
    marking.restart(report=15)
    assert are_old()
    marking.restart(report=20, deadlines={"first": DEADLINES["first"] - 11 * DAY})
    assert are_old()
    marking.restart(report=20)
    assert not are_old()
    marking.enrol("name,email,role\nEve,eve@uni.edu,left")
    assert are_old()
    marking.grade()
    assert not are_old()


def test_a_mark_above_a_lowered_maximum_is_to_be_given_again(marking):
    send(marking, "name,report\nRed,10\nBlue,10\nEve,18")
    assert "Everybody who has handed in is marked." in marking.staff.read("/staff/first/grades")
    marking.restart(report=15)
    assert "needs another look for 1 student." in marking.staff.read("/staff/first/grades")


def test_only_what_the_page_showed_is_published(published):
    send(published, "name,add,reason\nEve,1,Seen")
    seen = field(published.staff.get("/staff/first/grades"), "seen")
    send(published, "name,add,reason\nEve,2,Unseen", "tom")
    assert published.staff.post("/staff/first/publish", shown="yes", seen=seen).status == 409
    assert published.totals()["Eve"] == 60
    assert "Seen" not in published["eve"].read("/assignments/first/history")
    published.publish()
    assert "Tom Corrected the grade: +2 points. Unseen" in published["eve"].read(
        "/assignments/first/history"
    )


def test_files_add_up_and_a_bad_one_changes_nothing(published):
    first = "name,add,total,late,reason\nEve,2,,,Bonus\n"
    assert "Eve: +2 points." in words(send(published, first))
    for route in ("corrections", "grade"):
        refused = send(published, "name,add,reason\nAnn,1,Fine\nEva,1,Misspelt", route=route)
        assert refused.status == 400 and "line 3: 'Eva' is no team" in words(refused)
    assert send(published, "name;add;reason\nRed;-1,5;Style", "tom", "grade").status == 303
    assert "Added: 1" in words(send(published, first + "Eve,2,,,Bonus\n"))
    exported = published.staff.get("/staff/first/files/corrections.csv").body
    assert "Added: 0" in words(send(published, exported))
    published.publish()
    assert published.totals() == {"Ann": 68.5, "Bob": 68.5, "Eve": 64}

    correction = field(published.staff.get(published.team("eve")), "correction")
    published.staff.post(f"{published.record('eve')}/withdraw", correction=correction)
    send(published, exported)
    published.publish()
    assert published.totals()["Eve"] == 62


def test_a_correction_is_for_a_member_for_no_upload_or_for_who_has_left(published):
    published.enrol("name,email,role\nEve,eve@uni.edu,left")
    rows = "name,add,total,reason\nbob@uni.edu,-5,,Absent\nCy,,30,Oral exam\nEve,1,,Gone"
    assert send(published, rows, route="grade").status == 303
    published.run_job()
    assert published.totals("grades.csv") == {"Cy (Blue)": 30, "Ann (Red)": 70, "Bob (Red)": 65}
    send(published, "name,add,reason\nBob (Red),1,As grades.csv names him")
    published.publish()
    assert published.totals() == {"Cy": 30, "Ann": 70, "Bob": 66}
    assert "These files are older" in published.staff.read("/staff/first")


def test_a_name_that_fits_two_is_refused(published):
    published.enrol("name,email\nEve,other@uni.edu")
    assert "fits 2 teams or people" in words(send(published, "name,add,reason\nEve,1,Which?"))


def test_the_file_in_the_courses_folder_is_taken_in_once(published):
    write_files(published.folder, {"results/first/corrections.csv": "name,add,reason\nRed,3,Kept"})
    published.restart()
    published.pair("first", eve="Red")
    published.grade()
    assert published.totals("grades.csv") == {"Ann (Red)": 73, "Bob (Red)": 73, "Eve (Red)": 70}


def test_two_assistants_who_correct_at_once_are_told(published):
    route = f"{published.team('eve')}/corrections"
    seen = field(published.staff.get(published.team("eve")), "seen")
    for _ in range(2):
        assert published.staff.post(route, add="5", reason="Appeal", seen=seen).status == 303
    clash = published["tom"].post(route, add="4", reason="Her appeal", seen=seen)
    assert clash.status == 409 and "Meanwhile Tess has corrected" in clash.text
    assert 'name="reason" value="Her appeal"' in clash.text
    published["tom"].post(route, add="4", reason="Her appeal", seen=field(clash, "seen"))
    published.publish()
    assert published.totals()["Eve"] == 69


def mark(semester, who, page, points, comment="", *, form=None, **more):
    form = form or semester[who].get(page)
    hidden = {name: field(form, name) for name in ("seen", "version")}
    return semester[who].post(
        page, **{"points:report": points, "comment:report": comment}, **hidden, **more
    )


def test_a_grade_is_final_once_it_is_marked(marking):
    red = f"{marking.team('ann')}/marks"
    assert marking.totals("grades.csv") == {"Blue": None, "Eve": None, "Red": None}
    assert "must be from 0 to 20" in mark(marking, "tess", red, "21").text
    mark(marking, "tess", red, "17,5", "<b>Clear</b>")
    mark(marking, "tess", f"{red}?member={marking.person('bob')}", "10", "Wrote little")
    send(marking, "name,report\nEve,20\nBlue,")
    marking.publish()
    assert marking.totals() == {"Ann": 87.5, "Bob": 80, "Eve": 90}
    feedback = marking["ann"].get("/assignments/first/feedback").text
    assert "87.5 of 90" in feedback and "&lt;b&gt;Clear" in feedback and "little" not in feedback
    assert "Cy Blue – – not final The mark for 'report' is missing." in marking.staff.read(
        "/staff/first/grades"
    )

    marking.now += 1
    marking.staff.post(f"{marking.team('eve')}/extension", deadline=written(marking.now + DAY))
    marking.hand_in("eve", "1 1 1")
    assert "was given while another version counted" in marking.staff.read(marking.record("eve"))


def test_two_assistants_who_mark_at_once_lose_nothing(marking):
    def follow(who, answer):
        page = answer.headers["location"]
        return page, marking[who].get(page)

    blue, hers = follow("tess", marking.staff.get("/staff/first/marks"))
    eve, _ = follow("tom", marking["tom"].get("/staff/first/marks"))
    assert (blue, eve) == (f"{marking.team('cy')}/marks", f"{marking.team('eve')}/marks")
    his = marking["tom"].get(blue)
    assert "Tess opened this team" in words(his)
    assert (
        mark(marking, "tess", blue, "15", "Hers", form=hers, then="next").headers["location"] == eve
    )
    clash = mark(marking, "tom", blue, "12", "His", form=his)
    assert clash.status == 409 and "Meanwhile Tess has given Cy 15" in words(clash)
    assert field(clash, "points:report") == "12" and ">His</textarea>" in clash.text
    assert mark(marking, "tom", blue, "12", "His", form=clash).status == 303
    history = marking.staff.read(marking.record("di"))
    assert re.search("Tom Gave 12 for 'report'. His .* Tess Gave 15 for 'report'. Hers", history)


def test_a_clash_on_one_part_undoes_no_mark_for_another(marking):
    marking.restart(report=20, talk=5)
    page = f"{marking.team('eve')}/marks"
    mark(marking, "tess", page, "10", **{"points:talk": "1"})
    his = marking["tom"].get(page)
    mark(marking, "tess", page, "11", **{"points:talk": "2"})
    assert mark(marking, "tom", page, "10", form=his, **{"points:talk": "1"}).status == 303
    clash = mark(marking, "tom", page, "12", form=his, **{"points:talk": "1"})
    assert (field(clash, "points:report"), field(clash, "points:talk")) == ("12", "2")


def test_sources_are_highlighted_text_and_a_pdf_is_a_download(marking):
    files = {
        "bot.py": "def f(): return '<script>'",
        "doc/report.pdf": b"%PDF-1.4\0",
        "a.bin": bytes(99),
    }
    version = marking["eve"].upload(zipped(files), "bot.zip", to="first").json["id"]
    page = marking.staff.get(f"{marking.team('eve')}/marks?version={version}").text
    assert '<span class="k">def</span>' in page and "&lt;script&gt;" in page
    link = re.search(r'href="([^"]*)">Download <bdi>doc/report.pdf', page)[1]
    download = marking.staff.get(link)
    assert download.body == files["doc/report.pdf"]
    assert download.headers["content-disposition"].startswith("attachment")
    assert marking.staff.get(f"/submissions/{version}/files/3").status == 404
    damaged = marking["eve"].upload(b"PK\x03\x04", "bot.zip", to="first").json["id"]
    assert "damaged" in marking.staff.read(f"{marking.team('eve')}/marks?version={damaged}")


def test_every_version_is_compared_and_the_view_says_which_came_first(semester):
    source = inspect.getsource(similarity)
    for name, content in (("eve", "pass"), ("eve", source), ("cy", source), ("cy", "pass")):
        semester[name].upload(content, to="first")
    semester["eve"].upload(source + "\n", to="first")
    semester.staff.post("/staff/first/compare")
    semester.run_job()
    (pair,) = semester.sheet("similarity.csv")
    assert (pair["first"], pair["second"], pair["second_version"]) == ("Eve", "Blue", "1")
    view = semester.staff.read("/staff/first/files/similarity.html")
    assert "Eve handed this code in first, in version 2" in view


def test_the_gradebooks_column_is_chosen_on_the_page(published):
    export = "Student,ID,A (1),B (2)\nPoints Possible,,7,7\nEve,2,,\n"
    published.staff.send("/staff/first/grade", {"export.csv": export}, "gradebook")
    published.run_job()
    remarks = published.staff.get("/staff/first/files/remarks.txt").text
    assert "the field 'Column'" in remarks and "--" not in remarks
    assert published.staff.post("/staff/first/grade", column="C").status == 400
    published.staff.post("/staff/first/grade", column="B")
    published.run_job()
    assert published.sheet("gradebook.csv")[1]["B (2)"] == "6.00"


def test_reloading_the_page_with_a_new_link_does_not_end_that_link(semester):
    route = f"/people/{semester.person('eve')}/link"
    replaces = field(semester.staff.get(semester.team("eve")), "replaces")
    token = re.search(r"/sign-in/(\w+)", semester.staff.post(route, replaces=replaces).text)[1]
    assert "replaced already" in semester.staff.post(route, replaces=replaces).text
    assert semester.staff.get(f"/sign-in/{token}").status == 200
