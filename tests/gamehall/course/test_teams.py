"""Teams belong to an assignment, and no move destroys anything."""

from tests.support.commands import run
from tests.support.course import begin_course, enrol, rows
from tests.support.semester import DEADLINES


def sight(semester, version):
    names = ("ann", "bob", "cy", "di", "eve")
    return [
        each for each in names if semester[each].get(f"/submissions/{version}/file").status == 200
    ]


def test_new_pairs_leave_a_past_assignment_as_it_was(semester):
    red, blue = semester.hand_in("ann", "1 1 1"), semester.hand_in("cy", "0.5 0 1")
    semester.grade()
    semester.publish()
    before = semester.totals()
    assert before == {"Ann": 70, "Bob": 70, "Cy": 40, "Di": 40}
    for teams in (
        ("Red", "Blue", "Red", "Blue"),
        ("", "", "Duo", "Blue"),
        ("Red", "Red", "Red", ""),
    ):
        remarks = semester.pair(
            **dict(zip(("ann", "bob", "cy", "di"), teams, strict=True)), new="Red"
        )
        assert remarks[0].startswith("first: its teams stay") and "--assignment first" in remarks[0]
        assert all(each.startswith("second: ") for each in remarks[1:]) and remarks[1:]
        assert (sight(semester, red), sight(semester, blue)) == (["ann", "bob"], ["cy", "di"])
        assert semester["new"].get(f"/submissions/{red}").status == 404
        semester.grade()
        semester.publish()
        assert semester.totals() == before
    assert sight(semester, semester.hand_in("ann", "1 1 1", "second")) == ["ann", "bob", "cy"]


def test_a_list_for_no_assignment_splits_no_team_that_has_handed_in(semester):
    red, blue = semester.hand_in("ann", "1 1 1"), semester.hand_in("cy", "0.5 0 1")
    remarks = semester.pair(ann="Green", cy="Green", bob="Gold", di="Gold")
    assert "would split a team" in remarks[0] and "--assignment first" in remarks[0]
    assert (sight(semester, red), sight(semester, blue)) == (["ann", "bob"], ["cy", "di"])
    assert sight(semester, semester.hand_in("ann", "1 1 1", "second")) == ["ann", "cy"]


def test_the_same_list_again_leaves_the_teams_of_one_assignment(semester):
    semester.pair("second", bob="Blue", cy="Red")
    remarks = semester.pair(ann="Red", bob="Red", cy="Blue", di="Blue", eve="Red")
    assert "To move 2 people there too, give --assignment second." in remarks[-1]
    assert sight(semester, semester.hand_in("ann", "1 1 1", "second")) == ["ann", "cy", "eve"]


def test_a_changed_role_is_named(semester):
    remarks = semester.enrol("name,email,role\nEve,eve@uni.edu,staff\nAnn,ann@uni.edu,")
    assert remarks == ["The role of Eve changes from student to staff."]


def test_a_graded_assignment_keeps_its_teams_when_its_deadline_is_moved_on(semester):
    semester.hand_in("ann", "1 1 1")
    semester.grade()
    semester.restart(deadlines=DEADLINES | {"first": DEADLINES["second"]})
    assert semester.pair(bob="Blue")[0].startswith("first: its teams stay")


def test_who_moves_keeps_sight_of_her_own_and_moving_back_restores_all(semester):
    early = semester.hand_in("ann", "1 1 1")
    alone = semester.hand_in("eve", "0.5 0 1")
    assert semester.pair("first", bob="", eve="Red") == [
        "first: Bob leaves Red to work alone. Leaves behind 1 version.",
        "first: Eve joins Red. Takes along 1 version. Gains 1 version of that team.",
    ]
    later = semester.hand_in("ann", "0 0 1")
    assert sight(semester, early) == ["ann", "bob", "eve"]
    assert sight(semester, alone) == sight(semester, later) == ["ann", "eve"]
    assert not semester.receipt(alone)["active"]
    assert "From an earlier team" in semester["bob"].read("/assignments/first")
    assert semester["bob"].post(f"/submissions/{early}/activate").status == 403

    for name, team in (("bob", "red"), ("eve", "")):
        moved = semester.staff.post(f"{semester.record(name)}/team", team=team, reason="A slip")
        assert moved.status == 303
    assert (sight(semester, early), sight(semester, alone)) == (["ann", "bob"], ["eve"])
    assert [semester.receipt(each)["active"] for each in (early, alone)] == [True, True]
    assert [semester.receipt(each)["version"] for each in (early, alone, later)] == [1, 1, 2]
    assert "Tess Team: joins Red. A slip" in semester["bob"].read("/assignments/first/history")


def test_an_assignment_that_is_added_later_begins_with_the_last_lists_teams(semester):
    semester.pair(bob="Blue")
    semester.pair("second", ann="Blue")
    semester.restart(deadlines=DEADLINES | {"third": DEADLINES["second"]})
    assert sight(semester, semester.hand_in("cy", "1 1 1", "third")) == ["bob", "cy", "di"]


def test_the_start_names_the_uploads_of_a_renamed_assignment(semester):
    version = semester.hand_in("ann", "1 1 1")
    semester.restart(deadlines={"isola": DEADLINES["first"]})
    (warning,) = semester.warnings
    assert "'first' has 1 upload" in warning and "call it [assignments.first] again" in warning
    assert warning in semester.staff.read("/staff/isola")
    semester.pair(bob="Blue", new="Red")
    semester.restart()
    assert semester.warnings == [] and sight(semester, version) == ["ann", "bob"]
    assert semester["new"].get(f"/submissions/{version}").status == 404


def test_enrol_prints_each_move_and_a_dry_run_makes_none(tmp_path):
    begin_course(folder := tmp_path / "course", due_in=-60)
    text = "name,email,team\nBéla,bela@example.org,Trio\nNew,new@example.org,Trio"
    (tmp_path / "pairs.csv").write_text(text, encoding="utf-8")
    before = rows(folder, "SELECT * FROM members")
    command = ("gamehall", "enrol", folder, tmp_path / "pairs.csv", "--assignment")
    dry = run(*command, "poker", "--dry-run")
    assert dry.stdout == "" and "poker: Béla moves from Pair to Trio." in dry.stderr
    assert rows(folder, "SELECT * FROM members") == before
    assert "This course has: arena, poker" in run(*command, "chess").stderr
    assert list(enrol(folder, text, "--assignment", "poker")) == ["new"]
    query = "SELECT assignment, count(*) FROM members JOIN teams ON id = team WHERE name = 'Trio'"
    assert rows(folder, query) == [("poker", 2)]


def test_a_grade_is_not_said_to_change_from_version_1_to_version_1(semester):
    semester.hand_in("ann", "1 1 1")
    semester.hand_in("cy", "1 0 1")
    semester.grade()
    semester.publish()
    semester.pair("first", bob="Blue")
    page = semester.staff.read(semester.record("bob"))
    assert "It is for version 1, and now another upload of that number counts." in page
