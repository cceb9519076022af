"""The autograder, run as Gradescope runs it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from arena.assignment import isola_exercise
from arena.settings import BotLaunchSettings, MatchSettings
from gamehall.contest.settings import GradingPlaySettings
from gamehall.errors import GamehallError
from gamehall.grading.exercise import Assessment, Score
from gamehall.grading.gradescope import ResultsFile, time_warning
from gamehall.grading.interim import Interim
from gamehall.grading.rubric import Rubric
from gamehall.submissions.entrants import Entrant
from tests.support.commands import environment, require, run
from tests.support.tournament import write_files

ISOLA = isola_exercise(MatchSettings(), BotLaunchSettings(), GradingPlaySettings())
RUBRIC = Rubric({"protocol": 6, "random": 2})
# The kit, after a look at what it may do.
NOSY = """
const fs = require("fs");
for (const folder of ["source", "results"]) {
  try { fs.readdirSync("TOP/" + folder); process.exit(1); } catch (error) {}
}
if (process.getuid() === 0) process.exit(1);
fs.writeFileSync("own-file", "");
require("./kit.js");
"""


@pytest.fixture(scope="module")
def top():
    """Like /autograder. Another user must be able to pass through it."""
    with tempfile.TemporaryDirectory() as name:
        top = write_files(Path(name), {"rubric.toml": "[points]\nprotocol = 6\nrandom = 2"})
        top.chmod(0o755)
        flags = ("--rubric", "rubric.toml", "--size", 4, "--bank", 60, "--start-time", 60)
        run("arena", "grade", "--gradescope", "auto.zip", *flags, "--port", 0, "--no-api", cwd=top)
        with zipfile.ZipFile(top / "auto.zip") as archive:
            archive.extractall(top / "source")
            for script in ("setup.sh", "run_autograder"):
                assert archive.getinfo(script).external_attr >> 16 & 0o111
        (top / "venv").symlink_to(sys.prefix)  # In place of what setup.sh installs.
        yield top


def autograde(top, files):
    shutil.rmtree(top / "submission", ignore_errors=True)
    write_files(top / "submission", files)
    command = ["bash", top / "source" / "run_autograder"]
    if os.geteuid() == 0:  # As in a container, where root cannot look into others' processes.
        command = ["setpriv", "--bounding-set=-sys_ptrace", *command]
    subprocess.run(command, check=True, env=environment())
    return json.loads((top / "results" / "results.json").read_text())


def test_the_kit_is_graded_as_a_user_who_can_reach_neither_folder(top):
    require("node")
    files = {"kit.js": (ISOLA.starters / "js" / "bot.js").read_text("utf-8")}
    files["bot.js"] = NOSY.replace("TOP", str(top)) if os.geteuid() == 0 else 'require("./kit.js")'
    results = autograde(top, files | {"bot.toml": 'run = "node bot.js"'})
    protocol, random, for_staff = results["tests"]
    assert (protocol["score"], protocol["max_score"], random["max_score"]) == (6, 6, 2), results
    assert results["score"] == 6 + random["score"] and "not a final" not in results["output"]
    assert for_staff["visibility"] == "hidden" and "kit" in for_staff["output"]
    assert "--no-api" in (top / "source" / "run_autograder").read_text()


def test_a_missing_toolchain_leaves_a_result_that_says_so(top):
    results = autograde(top, {"bot.toml": 'run = "python2.1 bot.py"', "bot.py": ""})
    assert results["score"] == 0
    assert "not a final grade" in results["output"] and "needs python2.1" in results["output"]


async def test_what_is_decided_is_on_disk_before_the_next_part_begins(tmp_path):
    seen = []

    class FailingGrader:
        async def assess(self, entrants, parts, show, on_interim):
            seen.append(json.loads((tmp_path / "results.json").read_text()))
            on_interim(Interim(decided={"protocol": Score(0.5, "Half")}))
            seen.append(json.loads((tmp_path / "results.json").read_text()))
            raise GamehallError("The disk is full.")

    file = ResultsFile(tmp_path / "results.json", ISOLA, RUBRIC, Entrant(name="a"))
    with pytest.raises(GamehallError) as failure:
        await file.grade(FailingGrader(), None)
    file.report_failure(failure.value)
    last = json.loads((tmp_path / "results.json").read_text())
    assert [each["score"] for each in (*seen, last)] == [0, 3, 3]
    assert "time limit" in seen[1]["output"] and "The disk is full." in last["output"]


async def test_a_withheld_grade_says_that_it_is_not_final(tmp_path):
    class WithholdingGrader:
        async def assess(self, entrants, parts, show, on_interim):
            return [Assessment({part: Score(0, "") for part in parts}, "It lacks a library.")]

    file = ResultsFile(tmp_path / "results.json", ISOLA, RUBRIC, Entrant(name="a"))
    await file.grade(WithholdingGrader(), None)
    assert "not a final grade. It lacks a library." in (tmp_path / "results.json").read_text()


def test_a_rubric_that_cannot_fit_the_time_limit_gets_a_warning():
    levels = Rubric({"protocol": 40, "random": 10, "greedy": 15, "search": 15})
    assert "stops it after 10" in time_warning(ISOLA, levels, 600)
    assert time_warning(ISOLA, levels, 2400) == time_warning(ISOLA, RUBRIC, 600) == ""
