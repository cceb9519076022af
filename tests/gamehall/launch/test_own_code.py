"""A graded program finds the documented APIs, and nothing else of ours."""

import shutil
import venv

import pytest

from arena.assignment import PLUGIN as ARENA
from gamehall.contest.evidence import conditions_key
from gamehall.launch import own_code
from gamehall.launch.launcher import open_launcher
from gamehall.launch.meeting import meet
from gamehall.submissions.entrants import entrant_at
from poker.assignment import PLUGIN as POKER
from tests.support.commands import require
from tests.support.tournament import launch_settings, write_files

LOAD_THE_APIS = """
import sys, arena, gamehall, poker
for package in (arena, gamehall, poker):
    for name in package.__all__:
        getattr(package, name)
print(*sorted(name for name in sys.modules if name.split(".")[0] in ("gamehall", "arena", "poker")))
"""
TRY_EVERYTHING = """
import importlib, pathlib, subprocess, sys

for module in "arena.bots.levels poker.bots.levels poker.server arena.check gamehall.cli".split():
    try:
        importlib.import_module(module)
    except ImportError as error:
        print(error)
for command in ([sys.executable, "-m", "arena"], [pathlib.Path(sys.executable).with_name("poker")]):
    print(subprocess.run(command, capture_output=True, text=True).stderr.splitlines()[-1])
folders = [pathlib.Path(each) for each in sys.path if each]
bots = [path for each in folders for path in each.glob("arena/bots/*")]
print("files:", bots)
"""


async def run_bot(folder, files, **settings):
    require("bwrap")
    async with open_launcher(launch_settings("bwrap", **settings)) as launcher:
        built = await launcher.build(entrant_at(write_files(folder / "bot", files)))
        async with meet(launcher, built) as bot:
            return bot.problem, bot.output.text()


async def test_the_apis_work_and_need_every_module_that_is_left(tmp_path):
    _, said = await run_bot(tmp_path, {"bot.py": LOAD_THE_APIS}, graded=True)
    assert set(said.split()) == own_code.API_MODULES


async def test_nothing_else_can_be_imported_run_or_read(tmp_path):
    _, said = await run_bot(tmp_path, {"bot.py": TRY_EVERYTHING}, graded=True)
    *refusals, files = said.splitlines()
    assert len(refusals) == 7 and all(own_code.REFUSAL in line for line in refusals), said
    assert files == "files: []"


@pytest.mark.parametrize(
    ("source", "settings", "is_refused"),
    [
        ("import arena.bots.levels", {"graded": True}, True),
        ("import arena", {"graded": True, "api": False}, True),
        ("import arena.bots.levels", {}, False),
    ],
)
async def test_the_finding_says_what_was_refused(tmp_path, source, settings, is_refused):
    problem, said = await run_bot(tmp_path, {"bot.py": source}, **settings)
    assert ("a graded program cannot use" in problem) == is_refused
    assert ("write the networking yourself" in said) == ("api" in settings)


async def test_a_wheel_in_another_environment_is_covered_too(tmp_path, monkeypatch):
    venv.create(tmp_path / "other", symlinks=True)
    (packages,) = (tmp_path / "other" / "lib").glob("python*/site-packages")
    shutil.copytree(own_code.own_packages()["arena"], packages / "arena")
    write_files(packages, {"poker/__init__.py": "print('another library')"})
    monkeypatch.setenv("PATH", f"{tmp_path}/other/bin:/usr/bin:/bin")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    line = f"python -c 'import poker'; ls {packages}/arena/bots* {packages}/arena/starters"
    _, said = await run_bot(tmp_path, {"bot.toml": f'run = "{line}"'}, graded=True)
    assert "another library" in said and "arena/bots.py" in said and "No such file" in said


async def test_a_deleted_copy_of_the_api_is_no_fault_of_the_bot(tmp_path):
    require("bwrap")
    async with open_launcher(launch_settings("bwrap", graded=True)) as launcher:
        built = await launcher.build(entrant_at(write_files(tmp_path, {"a.py": LOAD_THE_APIS})))
        (position,) = built.folder.parents[1].glob("*/arena/rules/position.py")
        position.unlink()
        assert not await launcher.is_intact(built)
        async with meet(launcher, built) as bot:
            assert "arena.rules.position" in bot.output.text().split()


@pytest.mark.parametrize("plugin", [ARENA, POKER])
def test_every_assignment_is_graded_so_and_the_api_is_in_the_key(plugin):
    def exercise(**launch):
        return plugin.make_exercise(
            *(
                kind(**launch) if "api" in kind.__struct_fields__ else kind()
                for kind in plugin.settings
            )
        )

    both = [exercise(), exercise(api=False)]
    assert all(each.launch.graded for each in both)
    assert len({conditions_key(each.settings, sandboxed=True, version=1) for each in both}) == 2
