"""A student and staff through a semester, in a browser."""

import re
import zipfile

from playwright.sync_api import expect

from tests.support.browser import HOSTILE, fits_the_screen, open_page
from tests.support.commands import run, wait_until
from tests.support.course import (
    BET_TIME,
    BROKEN,
    Visitor,
    begin_course,
    bot,
    rows,
    serving,
    write_settings,
)
from tests.support.poker_class import put_client, put_server
from tests.support.tournament import read_csv, write_files

DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


def sign_in(page, server, token, title):
    page.goto(f"http://localhost:{server.port('course')}/sign-in/{token}")
    page.get_by_role("button", name="Sign in as").click()
    visit(page, title)


def visit(page, title):
    page.locator("nav").get_by_role("link", name=title).click()


def press(page, name):
    page.get_by_role("button", name=name).click()


def grade_and_publish(staff, folder, name):
    press(staff, "Grade the active versions")
    press(staff, "Publish the grades")
    with staff.expect_download() as download:
        staff.get_by_role("link", name="grades.csv").click()
    assert (
        download.value.path().read_bytes() == (folder / f"results/{name}/grades.csv").read_bytes()
    )
    return {row["name"]: row for row in read_csv(download.value.path())}


def test_a_semester_of_isola(browser, tmp_path):
    tokens = begin_course(folder := tmp_path / "course")
    with (
        open_page(browser, viewport={"width": 390, "height": 800}) as page,
        open_page(browser) as staff,
    ):
        with serving(folder) as server:
            sign_in(page, server, tokens["anna"], "Isola")
            page.wait_for_load_state()
            page.evaluate(DROP, ["bot.py", BROKEN])
            expect(page.locator(".findings")).to_contain_text("my secret crash")
            sign_in(staff, server, tokens["teacher"], "Isola")
            expect(staff.locator("#stuck")).to_contain_text("Anna Ács")
            expect(staff.locator("#nothing")).to_contain_text(HOSTILE)
            expect(staff.locator("#faults")).to_contain_text("starts")

            visit(page, "Isola")
            work = write_files(
                tmp_path / "mine", {"bot.py": bot("print('hello')"), "notes.txt": "x"}
            )
            page.get_by_label("Choose a folder").set_input_files(work)
            expect(page.locator("main header")).to_contain_text(
                re.compile("version 2.*passed active")
            )
            expect(page.locator("main")).to_contain_text(re.compile("SHA-256 [0-9a-f]{64}"))
            pair = Visitor(server, tokens["bela"])
            assert pair.hand_in(bot("PICK = 1"))["active"]
            assert not Visitor(server, tokens["cili"]).hand_in(BROKEN)["active"]
            pair.post("/teams/2/alias", alias=HOSTILE)

            visit(page, "Isola")
            expect(page.locator(".chart polyline")).to_be_attached()
            expect(page.locator("#progress")).to_contain_text(re.compile(r"so far: \d+ of 50"))
            expect(page.locator("#progress")).to_contain_text(re.compile("next level|every level"))
            assert fits_the_screen(page)
            page.get_by_role("link", name="Ladder and challenges").click()
            assert fits_the_screen(page)
            page.locator("tr", has_text=HOSTILE).get_by_role("button").click()
            query = "SELECT id FROM matches WHERE NOT rated"
            match = wait_until(lambda: rows(folder, query))[0][0]
            page.goto(f"http://localhost:{server.port('course')}/matches/{match}")
            expect(page.locator("#replay .sides")).to_contain_text(HOSTILE)
            expect(page.locator("pre")).to_contain_text("hello")
            staff.goto(f"http://localhost:{server.port('course')}/assignments/arena/projector")
            expect(staff.locator(".places > div")).to_have_count(3)

        write_settings(folder, due_in=0)
        with serving(folder) as server:
            assert Visitor(server, tokens["dani"]).hand_in(bot("PICK = 2"))["late"]
            sign_in(page, server, tokens["anna"], "Isola")
            page.get_by_label("Choose files").set_input_files(work / "bot.py")
            expect(page.locator("main header")).to_contain_text(re.compile(r"passed late\s*$"))
            page.get_by_label("I accept fewer points").check()
            press(page, "Make this one active")
            expect(page.locator("main header")).to_contain_text("passed active late")
            press(page, "End the choice")
            expect(page.locator("main")).to_contain_text("Version 2 is the one that counts.")

            sign_in(staff, server, tokens["teacher"], "Isola")
            export = "Student,ID,Section,Isola (5)\nPoints Possible,,,70\nBéla,1,A,\nCili,2,A,\n"
            write_files(tmp_path, {"export.csv": export})
            staff.get_by_label("Gradebook to fill").set_input_files(tmp_path / "export.csv")
            grades = grade_and_publish(staff, folder, "arena")
            late = {name: row["late"] for name, row in grades.items()}
            assert late == {"Anna Ács": "no", "Pair": "no", HOSTILE: "yes"}
            book = read_csv(folder / "results/arena/gradebook.csv")[1:]
            assert [float(row["Isola (5)"]) for row in book] == [float(grades["Pair"]["total"])] * 2
            staff.locator("#everybody").get_by_role("link", name="Anna Ács").click()
            press(staff, "View as")
            visit(staff, "Isola")
            staff.get_by_role("link", name="Read the feedback").click()
            total = float(grades["Anna Ács"]["total"])
            expect(staff.locator("h1")).to_have_text(f"Anna Ács: {total:g} of 70")

    write_files(tmp_path, {"rubric.toml": "[points]\nprotocol = 40\nrandom = 10"})
    flags = ("--rubric", "rubric.toml", "--size", 4, "--bank", 60, "--error-gap", 0.05)
    assert run("arena", "grade", "mine", "--out", "alone", *flags, cwd=tmp_path).returncode == 0
    (alone,) = read_csv(tmp_path / "alone/grades.csv")
    assert all(alone[part] == grades["Anna Ács"][part] for part in ("protocol", "random"))
    names = [
        {path.name for path in out.iterdir()}
        for out in (tmp_path / "alone", folder / "results/arena")
    ]
    assert names[0] <= names[1]


def test_a_semester_of_poker(browser, tmp_path):
    tokens = begin_course(folder := tmp_path / "course", due_in=-60, late_days=0)
    put_server(work := tmp_path / "mine", "threads", BET_TIME)
    with open_page(browser) as page, open_page(browser) as staff, serving(folder) as server:
        sign_in(page, server, tokens["bela"], "EASYPOKER")
        expect(page.locator("#due")).to_contain_text("It is closed.")
        sign_in(staff, server, tokens["teacher"], "EASYPOKER")
        staff.locator("#nothing").get_by_role("link", name="Pair").click()
        staff.get_by_label("New deadline").fill("2999-01-01T12:00")
        press(staff, "Set the extension")
        expect(staff.locator("main")).to_contain_text("Deadline: 2999-01-01 12:00:00 CET")

        page.reload()
        page.get_by_label("Choose a folder").set_input_files(work)
        expect(page.locator("main header")).to_contain_text("passed active")
        expect(page.locator("main")).to_contain_text(re.compile(r"70 of 70.*\b0 of 30", re.S))
        put_client(work)
        sign_in(page, server, tokens["cili"], "EASYPOKER")
        page.get_by_label("Choose a folder").set_input_files(work)
        expect(page.locator("main header")).to_contain_text(re.compile("version 2.*passed active"))

        visit(staff, "EASYPOKER")
        assert float(grade_and_publish(staff, folder, "poker")["Pair"]["total"]) == 100
        visit(page, "EASYPOKER")
        expect(page.locator("#progress")).to_contain_text("The grade is 100 of 100.")
    remarks = (folder / "results/poker/remarks.txt").read_text("utf-8")
    assert "Anna Ács has handed in nothing." in remarks and "Pair has an extension" in remarks
    with zipfile.ZipFile(folder / "results/poker/feedback.zip") as archive:
        assert archive.namelist() == ["pair.html"]
