"""`arena grade`, from a platform's download to its gradebook."""

import json
import zipfile

import pytest

from tests.support.commands import run
from tests.support.tournament import UNSANDBOXED, python_source, read_csv, write_files, write_zip

QUICK = (*UNSANDBOXED, "--size", 4, "--bank", 60, "--start-time", 60, "--class-rounds", 6)
RUBRIC = "late_penalty = 50\n[points]\nprotocol = 6\nrandom = 2\nclass = 2"
EXPORT = """Student,ID,SIS User ID,SIS Login ID,Section,Essay (1),Isola bot (2),Final Score
    Points Possible,,,,,5.00,20.00,(read only)
"Kovács, Anna",11,007,anna,A,=4,,80
"Nagy, Béla",12,008,bela,A,3,,60
"Kiss, Cili",13,009,cili,A,,,0
"Tóth, Dani",14,010,dani,A,,,0
"Ősz, Éva",19,011,eva,A,1,7,0
"""


def stored_matches(out):
    return len(run("arena", "export", "--db", out / "arena.db").stdout.splitlines())


def test_a_canvas_download_becomes_grades_feedback_and_a_gradebook(tmp_path):
    files = {
        "kovácsanna_11_1_bot.py": python_source(),
        "nagybéla_LATE_12_2_bot-1.py": python_source("# The same turns from other bytes."),
        "kisscili_13_3_bot.py": "import torhc",
        "tóthdani_14_4_bot.py": "import word",
        "tóthdani_14_5_requirements.txt": "word",
    }
    write_files(tmp_path, {"rubric.toml": RUBRIC, "export.csv": EXPORT})
    out, flags = tmp_path / "out", ("--rubric", "rubric.toml", "--gradebook", "export.csv")

    def grade():
        write_zip(tmp_path / "class.zip", files)
        result = run(
            "arena", "grade", "class.zip", "--out", out, *flags, *QUICK, cwd=tmp_path, timeout=170
        )
        assert result.returncode == 0, result.stderr
        return {row["id"]: row for row in read_csv(out / "grades.csv")}, result.stdout

    grades, said = grade()
    anna, bela = grades["11"], grades["12"]
    assert (anna["name"], anna["late"], bela["late"]) == ("kovácsanna", "no", "yes")
    assert all(anna[part] == bela[part] for part in ("protocol", "random", "class"))
    assert (
        float(bela["total"]) == pytest.approx(float(anna["total"]) / 2, abs=0.01)
        and float(anna["total"]) > 5
    )
    assert float(grades["13"]["total"]) == 0
    assert grades["14"]["total"] == "" and "--fetch" in grades["14"]["note"]
    filled = EXPORT.replace("=4,,", f"=4,{2 * float(anna['total']):.2f},").replace(
        "A,3,,", f"A,3,{2 * float(bela['total']):.2f},"
    )
    assert (out / "gradebook.csv").read_text("utf-8") == filled.replace(
        "cili,A,,,", "cili,A,,0.00,"
    )
    assert "Ősz, Éva (19) has no submission" in said
    assert "There was no sandbox, so nothing kept" in said
    assert "the same code, but for names and layout: kovácsanna; nagybéla." in said
    with zipfile.ZipFile(out / "feedback.zip") as feedback:
        assert len(feedback.namelist()) == 4
        page = feedback.read("kisscili.html").decode()
    assert "0 of 10" in page and "Work on this first" in page and "torhc" in page
    assert read_csv(out / "similarity.csv") == [
        {"first": "kovácsanna", "second": "nagybéla", "similarity": "1.0"}
    ]

    played = stored_matches(out)
    write_files(tmp_path, {"rubric.toml": RUBRIC.replace("protocol = 6", "protocol = 16")})
    write_files(
        out, {"corrections.csv": "name;add;total;late;reason\n12;;;no;Ill\nkisscili;1,5;;;Appeal"}
    )
    grades, _ = grade()
    assert stored_matches(out) == played
    assert grades["12"]["total"] == grades["11"]["total"] and float(grades["11"]["total"]) > 12
    assert (grades["13"]["total"], grades["13"]["note"]) == ("1.5", "Appeal")

    files["zoli_20_9_bot.py"] = python_source("PICK = 3")
    grades, said = grade()
    new = [
        json.loads(line)
        for line in run("arena", "export", "--db", out / "arena.db").stdout.splitlines()[played:]
    ]
    assert new and all("zoli" in match["players"] for match in new)
    assert grades["13"]["total"] == "1.5" and "zoli has handed in, but has no row" in said
