"""On the site too, points are for a student's own work."""

import json
import time

from tests.support.commands import wait_until
from tests.support.course import Visitor, begin_course, serving


def test_an_upload_cannot_use_our_code_and_staff_hear_of_equal_ones(tmp_path):
    folder = tmp_path / "course"
    tokens = begin_course(folder, due_in=-60)
    settings = (folder / "course.toml").read_text().replace("size = 4", "size = 4, api = false")
    (folder / "course.toml").write_text(settings)
    with serving(folder) as server:
        for name in ("anna", "bela"):
            receipt = Visitor(server, tokens[name]).hand_in("import arena")
            assert receipt["status"] == "failed"
            assert "a graded program cannot use" in json.dumps(receipt["parts"])
        staff = Visitor(server).signed_in(tokens["teacher"])
        assert staff.post("/staff/arena/grade").status == 303

        def remarks():
            answer = staff.get("/staff/arena/files/remarks.txt")
            return answer.text if answer.status == 200 else time.sleep(0.2)

        said = wait_until(remarks, "the grading")
    assert "the same code, but for names and layout: Anna Ács; Pair." in said
    assert "Anna Ács has asked for a part of Gamehall" in said
    assert "no sandbox" not in said
