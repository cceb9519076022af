"""What a release has offered stays, and what it has stored opens."""

import csv
import hashlib
import io
import json
import shutil

import pytest

from tests.support.commands import run, wait_until
from tests.support.course import enrol
from tests.support.stored import ADAPTIVE_FLAGS, ARENA_FLAGS, POKER_FLAGS, replay_of, visitors_of
from tests.support.surface import FIXTURES, GAMES, PARTS, STORED
from tests.support.tournament import UNSANDBOXED, logged, page, read_csv, tournament


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


RELEASE_1 = read_json(FIXTURES / "release-1.json")
RELEASE_2 = read_json(FIXTURES / "release-2.json")
RELEASE_3 = read_json(FIXTURES / "release-3.json")
COURSE = read_json(STORED / "course.json")


@pytest.mark.parametrize("part", PARTS)
def test_nothing_that_a_release_offered_is_gone(part):
    offered = {*RELEASE_1.get(part, ()), *RELEASE_2[part], *RELEASE_3[part]}
    assert offered and offered - set(PARTS[part]()) == set()


def test_every_key_of_release_2s_course_toml_is_taken(tmp_path):
    course = tmp_path / "course"
    run("gamehall", "init", course)
    shutil.copy(FIXTURES / "release-2-every-key.toml", course / "course.toml")
    assert list(enrol(course, "name,email\nAnn,ann@example.org")) == ["ann"]


def holds(new, old):
    """Later formats may add keys."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def exported(game, records):
    return [json.loads(line) for line in run(game, "export", "--db", records).stdout.splitlines()]


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("name", ["{}-format-1.db", "release-2/{}.db", "release-3/{}.db"])
def test_records_of_every_format_open_whole(tmp_path, game, name):
    records = FIXTURES / name.format(game)
    expected = records.with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
    found = exported(game, shutil.copy(records, tmp_path))
    assert found and holds(found, [json.loads(line) for line in expected])


@pytest.mark.parametrize("format_", ["round-robin", "swiss", "knockout"])
def test_a_half_played_tournament_of_format_1_resumes(tmp_path, format_):
    """Each was written by version 1.0.0, and stopped by Ctrl-C after three matches."""
    stored = FIXTURES / "tournament-format-1"
    out = shutil.copytree(stored / format_, tmp_path / "out")
    kept = read_csv(out / "matches.csv")
    result = tournament(stored / "bots", out, *UNSANDBOXED, "--format", format_, "--json")
    assert logged(result, "resuming")[0]["done"] == len(kept) == 3
    assert read_csv(out / "matches.csv")[:3] == kept
    points = {row["name"]: row["points"] for row in json.loads(result.stdout)["standings"]}
    assert points == json.loads((stored / "points.json").read_text())[format_]
    assert "written in format 1" in page(out, "b0")


class Starts:
    """The stored programs note each of their starts, if they are given this environment."""

    def __init__(self, folder):
        self._log = folder / "starts.log"
        self._log.touch()
        self.environment = {"STARTS_LOG": str(self._log)}

    def names(self):
        return self._log.read_text().split()


@pytest.fixture
def starts(tmp_path):
    return Starts(tmp_path)


def copy_of(name, folder):
    return shutil.copytree(STORED / name, folder / name)


def test_a_half_played_adaptive_tournament_of_release_2_resumes(tmp_path):
    out = copy_of("adaptive", tmp_path)
    kept = read_csv(out / "matches.csv")
    result = run("arena", "tournament", STORED / "bots", "--out", out, *ADAPTIVE_FLAGS)
    assert result.returncode == 0, result.stderr
    assert 0 < logged(result, "resuming")[0]["done"] == len(kept) < 12
    matches = read_csv(out / "matches.csv")
    assert len(matches) == 12 and holds(matches[: len(kept)], kept)


def grade_again(game, out, starts, *flags, stored=STORED):
    """The rows of the grades.csv that the command writes."""
    (out / "grades.csv").unlink(missing_ok=True)
    if game == "arena":
        arguments = (stored / "bots", *ARENA_FLAGS, "--rubric", stored / "rubric.toml")
    else:
        arguments = (stored / "poker-class", *POKER_FLAGS)
    result = run(
        game, "grade", *arguments, "--out", out, *flags, env=starts.environment, timeout=170
    )
    assert result.returncode == 0, result.stderr
    return read_csv(out / "grades.csv")


@pytest.mark.parametrize(("game", "name"), [("arena", "graded"), ("poker", "poker-graded")])
@pytest.mark.parametrize("release", ["release-2", "release-3"])
def test_a_class_that_a_release_graded_keeps_its_grades_and_runs_nothing(
    tmp_path, starts, game, name, release
):
    stored = FIXTURES / release
    out = shutil.copytree(stored / name, tmp_path / name)
    grades = grade_again(game, out, starts, stored=stored)
    assert holds(grades, read_csv(stored / name / "grades.csv"))
    assert starts.names() == []


def test_redo_forgets_what_release_2_found_of_one_bot_and_of_no_other(tmp_path, starts):
    out = copy_of("graded", tmp_path)
    kept = exported("arena", out / "arena.db")
    grade_again("arena", out, starts, "--redo", "thinks")
    new = exported("arena", out / "arena.db")[len(kept) :]
    assert all("thinks" in match["players"] for match in new)
    assert len(new) == sum("thinks" in match["players"] for match in kept)


def test_a_class_that_release_2_half_graded_keeps_its_matches_and_corrections(tmp_path, starts):
    out = copy_of("half-graded", tmp_path)
    kept = exported("arena", out / "arena.db")
    corrections = (out / "corrections.csv").read_bytes()
    grades = grade_again("arena", out, starts)

    # The bots are deterministic, so it ends as the run did that was not stopped.
    uninterrupted = copy_of("graded", tmp_path)
    assert holds(grades, read_csv(uninterrupted / "grades.csv"))
    matches = exported("arena", out / "arena.db")
    assert 0 < len(kept) < len(matches) == len(exported("arena", uninterrupted / "arena.db"))
    assert matches[: len(kept)] == kept
    assert (out / "corrections.csv").read_bytes() == corrections
    # Only a check would start the bot that never gets as far as a match.
    assert "thinks" in starts.names() and "never-starts" not in starts.names()


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """The folder of the stored course, its people with their old links, and its starts."""
    parent = tmp_path_factory.mktemp("release-2")
    folder, starts = copy_of("course", parent), Starts(parent)
    tokens = COURSE["tokens"] | {"nobody": None}
    with visitors_of(folder, tokens, env=starts.environment) as people:
        yield folder, people, starts


def test_the_course_of_release_2_shows_every_upload(course):
    _, people, _ = course
    for upload in COURSE["uploads"]:
        expected = upload["receipt"]
        if expected["late"]:  # Release 2 left the penalty of 10% out of the points that it showed.
            expected = expected | {"points": 0.9 * expected["points"]}
        visitor = people["teacher" if upload["author"] == "gone" else upload["author"]]

        def is_as_before(visitor=visitor, expected=expected):
            """Points may be worked out again after a start."""
            return holds(visitor.get(f"/api/submissions/{expected['id']}").json, expected)

        wait_until(is_as_before, f"the receipt {expected}")
        content = visitor.get(f"/submissions/{expected['id']}/file").body
        assert hashlib.sha256(content).hexdigest() == expected["digest"]
        assert people["feri"].get(f"/submissions/{expected['id']}/file").status == 404
        if upload["author"] in ("bela", "cili"):
            for member in ("bela", "cili"):
                assert people[member].get(f"/submissions/{expected['id']}").status == 200
    assert people["gone"].get("/").status == 401


def test_the_course_of_release_2_shows_every_match_and_rating(course):
    _, people, _ = course
    assert holds(people["anna"].get("/api/assignments/arena/ladder").json, COURSE["ladder"])
    for number, replay in COURSE["matches"].items():
        assert replay_of(people["teacher"], number) == replay
    challenge = COURSE["challenge"]
    for name in ("anna", "bela"):
        assert replay_of(people[name], challenge) == COURSE["matches"][str(challenge)]


def test_the_course_of_release_2_keeps_its_grades_and_runs_nothing_to_grade_again(course):
    folder, people, starts = course
    for name, grade in COURSE["grades"].items():
        assert f"{grade} of 85" in people[name].get("/assignments/arena").text
        feedback = people[name].get("/assignments/arena/feedback")
        assert feedback.status == 200 and grade in feedback.text
    assert "Good report" in people["cili"].get("/assignments/arena/feedback").text

    def sheet(name):
        answer = people["teacher"].get(f"/staff/arena/files/{name}")
        if answer.status != 200:
            return None
        return list(csv.DictReader(io.StringIO(answer.body.decode("utf-8-sig"))))

    names = ("grades.csv", "gradebook.csv")
    expected = {name: read_csv(STORED / "course/results/arena" / name) for name in names}
    for name in names:
        assert holds(sheet(name), expected[name])
        (folder / "results/arena" / name).unlink()
    assert people["teacher"].send("/staff/arena/grade", {}).status == 303
    for name in names:
        assert holds(wait_until(lambda name=name: sheet(name), name), expected[name])
    assert starts.names() == []


def test_the_course_has_every_route_of_release_2(course):
    """Whoever has not signed in changes nothing, and is refused by a route that exists."""
    _, people, _ = course
    stranger = people["nobody"]
    values = {"id": 1, "name": "arena", "file": "grades.csv", "token": COURSE["tokens"]["feri"]}
    for route in RELEASE_2["course_routes"]:
        method, path = route.format(**values).split()
        assert stranger.ask(method, path).status in (200, 303, 401), route
    assert stranger.ask("GET", "/assignments/arena/no-such-route").status == 404
    assert stranger.ask("POST", "/assignments/arena/ladder").status == 405


def test_the_course_of_release_3_shows_its_uploads_matches_and_grades(tmp_path):
    shown = read_json(FIXTURES / "release-3" / "course.json")
    folder = shutil.copytree(FIXTURES / "release-3" / "course", tmp_path / "course")
    with visitors_of(folder, shown["tokens"]) as people:
        teacher = people["teacher"]
        for receipt in (each["receipt"] for each in shown["uploads"]):
            assert holds(teacher.get(f"/api/submissions/{receipt['id']}").json, receipt)
            content = teacher.get(f"/submissions/{receipt['id']}/file").body
            assert hashlib.sha256(content).hexdigest() == receipt["digest"]
        for number, replay in shown["matches"].items():
            assert replay_of(teacher, number) == replay
        assert shown["grades"]
        for name, grade in shown["grades"].items():
            assert f"{grade} of 85" in people[name].get("/assignments/arena").text
