import pydoc
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import arena
import poker
from tests.support.commands import run

ROOT = Path(__file__).parents[1]


def test_wheel_holds_every_source_file_and_both_commands(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    sources = {
        path.relative_to(ROOT / "src").as_posix().removeprefix("shared/")
        for path in (ROOT / "src").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert sources <= set(wheel.namelist())
        assert wheel.read("poker/task.md") == (ROOT / "docs/easypoker.md").read_bytes()
        tops = {name.split("/")[0] for name in wheel.namelist() if ".dist-info" not in name}
        assert tops == {"arena", "poker", "gamehall"}
        scripts = wheel.read(next(n for n in wheel.namelist() if n.endswith("entry_points.txt")))
    assert b"arena = arena.cli:main" in scripts and b"poker = poker.cli:main" in scripts


@pytest.mark.parametrize("program", ["arena", "poker"])
def test_help_imports_nothing_heavy(program):
    imported = run(program, "--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.split()
    assert "click" in imported and not {"trio", "msgspec", "structlog", "rich"} & set(imported)


@pytest.mark.parametrize("package", [arena, poker])
def test_dir_and_help_show_the_api(package):
    assert dir(package) == sorted(package.__all__)
    assert "run_bot(" in pydoc.render_doc(package, renderer=pydoc.plaintext)


@pytest.mark.parametrize("command", ["arena serve", "arena tournament", "poker serve"])
def test_help_begins_with_the_common_flags_and_groups_the_rest(command):
    sections = run(*command.split(), "--help").stdout.split("\n\n")[2:]
    assert sections[0].startswith("Common options:") and "--web " in sections[0]
    assert any(each.startswith("Logs:") and "--log-level" in each for each in sections)
