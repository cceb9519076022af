"""A seeded semester through the site's routes, held against a model after every step.

A kill is a write that breaks off at a random statement, followed by a restart.
"""

import contextlib
import hashlib
import random
import sqlite3
from collections import Counter

import pytest

from gamehall.course import store
from gamehall.course.queries import jobs
from gamehall.errors import GamehallError
from tests.support.semester import DAY, DEADLINES, Semester, field, written
from tests.support.semester_model import AssignmentModel, Upload

STUDENTS = ("ann", "bob", "cy", "di", "eve")
TEAMS = ("Red", "Blue", "Gold", "", "")
STEPS = 300


class Killed(Exception):
    pass


class Simulation:
    def __init__(self, semester, seed, monkeypatch):
        self.semester = semester
        self.random = random.Random(seed)
        self.models = {name: AssignmentModel(deadline) for name, deadline in DEADLINES.items()}
        self.digests = {None: ""}
        self.feedback = {}
        self.last_listed = {}  # Each student's team in the lists that named no assignment.
        self.happened = Counter()
        self.statements_left = None
        connect = store.connect_for_writing

        @contextlib.contextmanager
        def mortal(path):
            with connect(path) as db:
                db.set_authorizer(self.allow)
                yield db

        monkeypatch.setattr(store, "connect_for_writing", mortal)

    def allow(self, action, *_):
        if self.statements_left is None or action not in (
            sqlite3.SQLITE_INSERT,
            sqlite3.SQLITE_UPDATE,
        ):
            return sqlite3.SQLITE_OK
        self.statements_left -= 1
        return sqlite3.SQLITE_DENY if self.statements_left < 0 else sqlite3.SQLITE_OK

    def post(self, who, path, expected=303, **fields):
        answer = self.semester[who].post(path, **fields)
        if answer.status == 507:
            raise Killed
        assert answer.status == expected, (path, answer.text)

    def decide(self, who, path, about, **fields):
        """Each decision has a reason of its own, by which it is found in the history."""
        reason = f"reason-{self.semester.now:.0f}."
        self.post(who, path, **fields, reason=reason, **{"comment:report": reason})
        self.model.reasons += [(name, reason) for name in about]

    def step(self):
        self.semester.now += 26 * DAY / STEPS
        # Most happens in the assignment whose deadline is nearest.
        nearest = min(DEADLINES, key=lambda name: abs(DEADLINES[name] + DAY - self.semester.now))
        self.name = self.random.choice([nearest, nearest, nearest, *DEADLINES])
        self.model = self.models[self.name]
        self.student = self.random.choice(STUDENTS)
        self.team = self.model.team_of[self.student]
        weights = {
            self.upload: 8,
            self.work: 10,
            self.enrol: 1,
            self.move: 1,
            self.choose: 2,
            self.set_aside: 1,
            self.extend: 1,
            self.mark: 4,
            self.correct: 2,
            self.grade: 3,
            self.publish: 4,
            self.hide: 0.5,
        }
        (action,) = self.random.choices(list(weights), list(weights.values()))
        if self.random.random() < 0.15:
            self.statements_left = self.random.randrange(6)
        try:
            action()
        except (Killed, GamehallError):
            assert self.statements_left is not None and self.statements_left < 0
            self.statements_left = None
            self.happened["kill"] += 1
            self.semester.restart(report=20)
        self.statements_left = None

    def enrol(self, names=None):
        names = names or self.random.sample(STUDENTS, 3)
        listed = {name: self.random.choice(TEAMS) for name in names}
        only = self.random.choice([None, None, self.name]) if self.models["first"].team_of else None
        self.semester.pair(only, **listed)
        wanted = {each: team or each for each, team in listed.items()}
        if only is not None:
            self.models[only].team_of |= wanted
        else:
            changed = dict(wanted.items() - self.last_listed.items())
            self.last_listed |= wanted
            for model in self.models.values():
                is_open = self.semester.now <= model.deadline and model.class_points is None
                if is_open and not (
                    model.would_split_work(changed) or model.would_join_work(changed)
                ):
                    model.team_of |= changed
        self.happened["enrol"] += 1

    def move(self):
        team = self.random.choice(TEAMS)
        about = [self.student] if (team or self.student) != self.team else []
        self.decide(
            "tess", f"{self.semester.record(self.student, self.name)}/team", about, team=team
        )
        self.model.team_of[self.student] = team or self.student

    def upload(self):
        protocol, level = self.random.choice([0, 0.25, 0.5, 1]), self.random.choice([0, 1])
        strength = self.random.choice([1, 2, 4])
        content = f"{protocol} {level} {strength} {self.semester.now}"
        answer = self.semester[self.student].upload(content, to=self.name)
        if answer.status == 507:
            raise Killed
        now = self.semester.now
        assert answer.status == (201 if self.model.is_open(self.team, now) else 403)
        if answer.status == 201:
            owners = self.model.members(self.team)
            upload = Upload(
                answer.json["id"],
                self.student,
                self.team,
                owners,
                now,
                40 * protocol,
                10 * level,
                strength,
            )
            self.model.uploads.append(upload)
            self.digests[upload] = hashlib.sha256(content.encode()).hexdigest()

    def work(self):
        """One check or one version's points, in any order. Returns whether there was any."""
        to_score = self.semester.to_score(self.name)
        waiting = [
            each
            for each in self.model.uploads
            if each.id in to_score or not (each.checked or each.aside)
        ]
        if not waiting:
            return False
        upload = self.random.choice(waiting)
        if upload.checked:
            self.semester.score(upload.id, self.name)
            upload.scored = True
        else:
            self.semester.check(upload.id, self.name)
            upload.checked, upload.scored = True, False
        return True

    def choose(self):
        own = [
            each
            for each in self.model.uploads
            if self.model.holder(each) == self.team and each.checked
        ]
        if not own:
            return
        upload = self.model.chosen(self.team) or self.random.choice(own)
        holds = upload is not self.model.chosen(self.team)
        path, undo = f"/submissions/{upload.id}/activate", "" if holds else "yes"
        if not self.model.is_open(self.team, self.semester.now + 1):
            self.post(self.student, path, 403, undo=undo)
            return
        self.decide(self.student, path, self.model.members(self.team), undo=undo)
        self.model.choices.append((self.model.members(self.team), upload, holds))
        self.happened["choice"] += 1

    def set_aside(self):
        if self.model.uploads:
            upload = self.random.choice(self.model.uploads)
            about = self.model.members(self.model.holder(upload))
            undo = "yes" if upload.aside else ""
            self.decide("tom", f"/submissions/{upload.id}/set-aside", about, undo=undo)
            upload.aside, upload.checked = not upload.aside, False

    def extend(self):
        days = self.random.choice([0, 1, 4])
        deadline = self.model.deadline + days * DAY
        path = f"{self.semester.team(self.student, self.name)}/extension"
        members = self.model.members(self.team)
        self.decide("tom", path, members, deadline=written(deadline), remove="" if days else "yes")
        self.model.extension |= dict.fromkeys(members, deadline)

    def whom(self):
        """The team, or this student alone."""
        if self.random.random() < 0.3:
            return [self.student], self.semester.person(self.student)
        return self.model.members(self.team), ""

    def mark(self):
        about, member = self.whom()
        path = f"{self.semester.team(self.student, self.name)}/marks?member={member}"
        seen = field(self.semester.staff.get(path), "seen")
        points = self.random.randrange(21)
        self.decide("tess", path, about, seen=seen, **{"points:report": points})
        self.model.marks |= dict.fromkeys(about, points)

    def correct(self):
        about, member = self.whom()
        page = self.semester.team(self.student, self.name)
        seen = field(self.semester.staff.get(page), "seen")
        points = self.random.choice([-3, 2])
        self.decide("tom", f"{page}/corrections", about, seen=seen, member=member, add=points)
        for name in about:
            self.model.added[name] = self.model.added.get(name, 0) + points

    def grade(self):
        if self.semester.now < self.model.deadline:
            return
        self.post("tess", f"/staff/{self.name}/grade")
        while self.work():
            pass
        # A job that a kill breaks off is begun again after the restart.
        while self.semester.store.read(jobs.next_staff_job, self.name):
            try:
                self.semester.run_job(self.name)
            except* GamehallError:
                assert self.statements_left < 0
                self.statements_left = None
                self.semester.restart(report=20)
                while self.work():
                    pass
        self.model.grade_class()
        self.happened["grading"] += 1

    def publish(self):
        if self.random.random() < 0.5:
            names = STUDENTS
            self.post("tess", f"/staff/{self.name}/publish", shown="yes")
        else:
            names = [self.student]
            expected = 409 if self.model.total(self.student) is None else 303
            path = f"{self.semester.record(self.student, self.name)}/publish"
            self.post("tess", path, expected, shown="yes")
        for name in names:
            self.model.publish(name)
            self.feedback.pop((self.name, name), None)
            if self.model.published.get(name, (None, None))[1] is not None:
                self.happened["published"] += 1

    def hide(self):
        self.post("tom", f"{self.semester.record(self.student, self.name)}/publish", shown="no")
        self.model.published.pop(self.student, None)
        self.feedback.pop((self.name, self.student), None)

    def compare_grades(self):
        for name, model in self.models.items():
            rows = self.semester.sheet("published.csv", name)
            found = {row["name"].lower(): (float(row["total"]), row["digest"]) for row in rows}
            assert found == {
                student: (total, self.digests[upload])
                for student, (total, upload) in model.published.items()
            }

    def compare_all(self):
        for name, model in self.models.items():
            for upload in model.uploads:
                receipt = self.semester.receipt(upload.id)
                assert receipt["active"] == (model.counting(model.holder(upload)) is upload)
                assert receipt["late"] == model.is_late(upload)
                path = f"/submissions/{upload.id}/file"
                readers = {each for each in STUDENTS if self.semester[each].get(path).status == 200}
                assert readers == model.readers(upload)
            for student in STUDENTS:
                history = self.semester.staff.get(self.semester.record(student, name)).text
                assert all(reason in history for whose, reason in model.reasons if whose == student)
                page = self.semester[student].get(f"/assignments/{name}/feedback")
                assert page.status == (200 if student in model.published else 404)
                if page.status == 200:
                    assert self.feedback.setdefault((name, student), page.body) == page.body


@pytest.mark.parametrize("seed", range(2))
def test_a_semester_agrees_with_the_model(tmp_path, monkeypatch, seed):
    with contextlib.closing(Semester(tmp_path, monkeypatch, report=20)) as semester:
        simulation = Simulation(semester, seed, monkeypatch)
        simulation.enrol(STUDENTS)
        for step in range(1, STEPS + 1):
            simulation.step()
            simulation.compare_grades()
            if step % 25 == 0:
                simulation.compare_all()
    happened = simulation.happened
    assert all(happened[each] for each in ("kill", "choice", "grading", "published")), happened
