"""What leaves a course: its versions, its next year, and a person."""

import json
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

from gamehall.cli import export, forget, init
from gamehall.course.settings import parse_course
from gamehall.games.examples import pig
from tests.support.commands import run
from tests.support.semester import Semester
from tests.support.tournament import python_source, read_csv, write_files, zipped


@pytest.fixture
def semester(tmp_path, monkeypatch):
    (tmp_path / "old").mkdir()
    semester = Semester(tmp_path / "old", monkeypatch)
    semester.pair(ann="../Red", bob="../Red", cy="src", quillon="")
    yield semester
    semester.close()


def invoke(module, *arguments, input=""):
    return CliRunner().invoke(module.command, list(map(str, arguments)), input=input)


def hand_in(semester, name, files):
    version = semester[name].upload(zipped(files), "work.zip", to="first").json["id"]
    semester.check(version, shares="1 1 1")
    return version


def files_in(folder):
    found = sorted(filter(lambda path: path.is_file(), folder.rglob("*")))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def test_an_export_is_a_class_for_the_other_commands(semester, tmp_path):
    for name, source in [("ann", "A = 1"), ("bob", "A = 2"), ("cy", "B = 1"), ("tess", "C = 1")]:
        hand_in(semester, name, {"bot.py": source})
    out, every = tmp_path / "out", tmp_path / "every"
    assert invoke(export, semester.folder, "first", "--out", out).exit_code == 0
    assert files_in(out) == {"_Red/bot.py": b"A = 2", "Team src/bot.py": b"B = 1"}
    invoke(export, semester.folder, "first", "--out", every, "--all")
    assert {path.name for path in every.iterdir()} == {"_Red v1", "_Red v2", "Team src v1"}
    assert "not overwritten" in str(
        invoke(export, semester.folder, "first", "--out", out).exception
    )

    (download := tmp_path / "first.zip").write_bytes(semester.staff.get("/staff/first/export").body)
    with zipfile.ZipFile(download) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files_in(out)
    graded = json.loads(run("arena", "grade", download, "--dry-run", "--json").stdout)
    assert {each["name"]: each["problem"] for each in graded} == {"_Red": None, "Team src": None}
    playing = json.loads(run("arena", "tournament", every, "--dry-run", "--json").stdout)["bots"]
    assert [each["run"] for each in playing] == ["python bot.py"] * 3


def test_a_damaged_upload_is_exported_as_it_arrived(semester, tmp_path):
    damaged = zipped({"bot.py": "A = 1"})[:30]
    semester.check(
        semester["cy"].upload(damaged, "work.zip", to="first").json["id"], shares="0 0 1"
    )
    invoke(export, semester.folder, "first", "--out", tmp_path / "out")
    assert files_in(tmp_path / "out") == {"Team src/work.zip": damaged}


def test_the_next_year_has_the_settings_and_the_sources_and_no_people(semester, tmp_path):
    write_files(semester.folder, {"task.md": "Play!", "given/a.txt": "A", "lti-key.pem": "key"})
    each = 'text = "task.md" # Mine\nhandout = "given"\nopens = 2031-01-01'
    semester.restart(top="slip_days = 2\n", each=each)
    hand_in(semester, "quillon", {"bot.py": python_source(), "report.pdf": "By Quillon"})
    invoke(init, new := tmp_path / "new", "--from", semester.folder)

    files = files_in(new)
    kept = {"course.toml", "task.md", "given/a.txt", "earlier/old-first-1/bot.py"}
    assert {name for name in files if not name.startswith("course.db")} == kept
    assert not any(b"uillon" in content for content in files.values())
    course = parse_course(new, text := files["course.toml"].decode())
    first, before = course.assignments["first"], semester.course.assignments["first"]
    year = timedelta(weeks=52).total_seconds()
    assert (first.opens, first.deadline) == (before.opens + year, before.deadline + year)
    assert first.slip_days == 2 and "# Mine" in text
    assert "not overwritten" in str(invoke(init, new, "--from", semester.folder).exception)


def test_a_course_that_has_rested_for_years_moves_into_the_future(tmp_path):
    write_files(
        tmp_path, {"old/course.toml": "[assignments.arena]\ndeadline = 2019-05-17T23:59:00"}
    )
    invoke(init, tmp_path / "old")
    invoke(init, new := tmp_path / "new", "--from", tmp_path / "old")
    (moved,) = parse_course(new, (new / "course.toml").read_text()).assignments.values()
    deadline = datetime.fromtimestamp(moved.deadline, UTC)
    assert timedelta(0) < deadline - datetime.now(UTC) <= timedelta(weeks=52)
    assert deadline.strftime("%A %H:%M") == "Friday 23:59"


def test_the_next_year_has_a_game_of_ones_own(tmp_path):
    rules = Path(pig.__file__).read_bytes()
    settings = '[assignments.pig]\ngame = "games/pig.py"\ndeadline = 2031-05-17T23:59:00'
    write_files(tmp_path / "old", {"course.toml": settings, "games/pig.py": rules})
    invoke(init, tmp_path / "old")
    assert invoke(init, tmp_path / "new", "--from", tmp_path / "old").exit_code == 0
    assert (tmp_path / "new/games/pig.py").read_bytes() == rules


def test_earlier_work_is_compared_and_never_graded(tmp_path):
    source = "raise SystemExit\n" + python_source()
    files = {f"{folder}/bot.py": source for folder in ("now/ann", "2030/zed", "2030/ann")}
    write_files(
        tmp_path, files | {"now/bob/bot.py": "raise SystemExit", "r": "[points]\nprotocol=1"}
    )
    flags = ("--out", "out", "--rubric", "r", "--earlier", "2030")
    result = run("arena", "grade", "now", *flags, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert [row["name"] for row in read_csv(tmp_path / "out/grades.csv")] == ["ann", "bob"]
    pairs = {(row["first"], row["second"]) for row in read_csv(tmp_path / "out/similarity.csv")}
    assert pairs == {("zed (earlier)", "ann"), ("ann (earlier)", "ann")}


def test_forgetting_leaves_nothing_of_her_and_all_of_the_others(semester):
    semester.restart(report=10)
    own = semester.hand_in("quillon", "1 1 1 xyzzy")
    shared = semester.hand_in("ann", "1 0 1")
    team = semester.team("quillon")
    semester.staff.post(f"{team}/extension", deadline="2031-01-12T00:00", reason="plugh")
    semester.staff.post(f"{team}/corrections", total="5", reason="plugh")
    semester.staff.post(semester.team("bob") + "/corrections", total="7", reason="Fine")
    semester.grade()
    semester.publish()
    assert "Stop the site" in str(invoke(forget, semester.folder, "quillon@uni.edu").exception)
    semester.close()

    def traces():
        contents = b"".join(files_in(semester.folder).values()).lower()
        return [word for word in (b"quillon", b"xyzzy", b"plugh", b"ann@") if word in contents]

    asked = invoke(forget, semester.folder, "Quillon@uni.edu", input="n\n")
    assert "1 upload" in asked.output and len(traces()) == 4
    assert invoke(forget, semester.folder, "quillon@uni.edu", input="y\n").exit_code == 0
    assert (
        "keep 1 upload that she made with them.\nWhere a shared upload"
        in invoke(forget, semester.folder, "ann@uni.edu", "--yes").output
    )
    assert traces() == []
    assert "Nobody" in invoke(forget, semester.folder, "ann@uni.edu").output

    semester.restart(report=10)
    assert semester["quillon"].get("/").status == 401 and semester.totals() == {"Bob": 7}
    assert semester["bob"].get(f"/submissions/{shared}/file").body == b"1 0 1"
    assert semester.staff.post(f"/submissions/{own}/set-aside", undo="yes").status == 409
    for page in (f"/submissions/{own}", team, f"{team}/marks", "/staff/first/grades", "/people"):
        assert semester.staff.get(page).status == 200
    semester.grade()
    assert list(semester.totals("grades.csv")) == ["../Red"]
