"""What an assignment's page teaches, and when students may see it."""

import io
import re
import zipfile

import pytest

from gamehall.course.settings import parse_course, require_files
from gamehall.course.site.markdown import Places, to_html
from tests.support.semester import DAY, START, settings_text, written
from tests.support.tournament import python_source, write_files

OWN = 'text = "task.md"\nhandout = "given"'


def unzipped(answer):
    with zipfile.ZipFile(io.BytesIO(answer.body)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_by_default_the_page_has_the_rules_the_settings_and_the_kits(semester):
    semester.restart(size=5, report=15)
    page = semester["ann"].read("/assignments/first")
    assert "rules and protocol" in page and "Cells along a side, 3 to 32. 5" in page
    assert "report marked by staff 15" in page and re.search(r"Python 3\.\d+", page)
    kit = unzipped(semester["ann"].get("/assignments/first/kits/python"))
    assert "bot.py" in kit
    assert semester["ann"].get("/assignments/first/kits/cobol").status == 404


def test_a_text_and_a_handout_are_shown_as_they_are_on_disk(semester):
    text = "# Árvíztűrő\r\n\r\nRead [the notes](given/my%20notes.txt)."
    files = {"given/my notes.txt": "Notes", "given/.secret": "x", "given/page.html": "<script>"}
    write_files(semester.folder, files | {"task.md": text.encode("utf-16")})
    (semester.folder / "given/link").symlink_to("../course.db")
    semester.restart(each=OWN)
    ann, here = semester["ann"], "/assignments/first"
    page = ann.get(here).text
    assert "Árvíztűrő</h2>" in page and f'"{here}/handout/my%20notes.txt">the notes' in page
    assert set(unzipped(ann.get(f"{here}/handout.zip"))) == {"my notes.txt", "page.html"}
    assert ann.get(f"{here}/handout/my notes.txt").body == b"Notes"
    headers = ann.get(f"{here}/handout/page.html").headers
    assert headers["content-type"] == "application/octet-stream"
    for path in ("link", ".secret", "../course.db"):
        assert ann.get(f"{here}/handout/{path}").status == 404

    (semester.folder / "task.md").unlink()
    assert "The text task.md cannot be read" in ann.read(here)


def test_staff_are_told_which_pictures_and_links_do_not_work(semester):
    text = r"""![a](given/a%20b.png) [b](given) [c](#top) [d](https://example.org/d)
        ![e](e.png) ![f](https://example.org/f.png) [g](given/g.txt) ![h](given\h.png)"""
    write_files(semester.folder, {"task.md": text, "given/a b.png": "", "e.png": ""})
    semester.restart(each=OWN)
    dead = r"do not work: e.png, given/g.txt, given\h.png, https://example.org/f.png. Put"
    assert dead in semester.staff.read("/assignments/first")
    assert "do not work" not in semester["ann"].read("/assignments/first")


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("a <!-- secret --> b", "<p>a  b</p>"),
        ("<!-- secret --> b", "<p> b</p>"),
        ("a\n<!--\n# secret\n\n- secret\n-->\nb", "<p>a</p><p>b</p>"),
        (
            "- a\n\n  <!-- secret\n\n  secret -->\n- b",
            "<ul><li><p>a</p></li><li><p>b</p></li></ul>",
        ),
        ("`<!-- a -->`", "<p><code>&lt;!-- a --&gt;</code></p>"),
        ("```\n<!-- a -->\n```", '<pre tabindex="0"><code>&lt;!-- a --&gt;</code></pre>'),
        ("<!-- a\n\nb", "<p>&lt;!-- a</p><p>b</p>"),
    ],
)
def test_a_comment_is_left_out_unless_it_is_code(text, html):
    assert str(to_html(text)).replace("\n", "") == html


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "[a](javascript:alert(1)) [b](JaVaScRiPt&colon;alert(1)) <javascript:alert(1)>",
        "![a](data:image/png;base64,AA) ![b](https://example.org/b.png) ![c](//example.org/c)",
        '[a](https://example.org/"onclick="alert(1))',
        '```"><script>\nx\n```\n# "><script>',
    ],
)
def test_markdown_carries_no_script_and_loads_nothing_foreign(text):
    html = to_html(text, Places("", "given", "/handout"))
    tags = " ".join(re.findall("<[^>]*>", html))
    assert not re.search(r'<script|<img|script:|[ "]on\w+="', tags, re.IGNORECASE)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('text = "course.db"', "names a Markdown file"),
        ('text = "../other/task.md"', "within the course's folder"),
        ('handout = "."', "within the course's folder"),
        ('handout = "/etc"', "within the course's folder"),
        ('handout = "Results/first"', "students must not see"),
        ('handout = "nowhere"', "has no such folder"),
        ("opens = 2040-01-01", "before the deadline"),
        ("slip_days = 2", "at the top of the file"),
        ("late_penalty = 5\nlate_penalty_per_day = 5", "Remove one"),
    ],
)
def test_a_setting_that_cannot_hold_is_refused_with_its_reason(tmp_path, line, reason):
    with pytest.raises(ValueError, match=reason):
        require_files(parse_course(tmp_path, settings_text(each=line)))


def test_a_file_that_is_cut_short_says_what_is_missing(tmp_path):
    with pytest.raises(ValueError, match=r"^\[assignments.arena\]: 'deadline' is missing.$"):
        parse_course(tmp_path, "[assignments.arena]")


def test_until_it_opens_only_staff_know_of_an_assignment(semester):
    semester.restart(each=f"opens = {written(START + DAY)}")
    semester.staff.post("/announcements", text="Still a secret", assignment="first")
    assert semester.receipt(semester.hand_in("tess", "1 1 1"))["points"] == 50
    assert "Only staff see it until" in semester.staff.read("/assignments/first")
    ann = semester["ann"]
    assert not re.search("first|secret", ann.read("/"))
    for page in ("", "/ladder", "/kits/python", "/matches", "/final", "/history", "/projector"):
        assert ann.get(f"/assignments/first{page}").status == 404
    assert ann.upload("1 1 1", to="first").status == 404
    semester.now = START + DAY
    assert "Still a secret" in ann.read("/assignments/first")


def test_an_announcement_is_shown_where_it_belongs_until_it_is_removed(semester):
    for _ in range(2):
        semester.staff.post("/announcements", text="No **class** <b>today</b>")
    semester.staff.post("/announcements", text="A hint", assignment="second")
    page = semester["ann"].get("/assignments/first").text
    assert page.count("No <strong>class</strong> &lt;b&gt;today") == 1 and "A hint" not in page
    semester.staff.post("/announcements/1/remove")
    home = semester["ann"].read("/")
    assert "today" not in home and "second · Tess A hint" in home
    assert semester.staff.post("/announcements", text="x" * 2001).status == 400


def test_the_handout_is_no_sign_of_copying(semester):
    for name in ("ann", "eve"):
        semester[name].upload(python_source(), to="first")
    for each, pairs in [("", 1), ('handout = "given"', 0)]:
        write_files(semester.folder, {"given/skeleton.py": python_source()})
        semester.restart(each=each)
        semester.staff.post("/staff/first/compare")
        semester.run_job()
        assert len(semester.sheet("similarity.csv")) == pairs
