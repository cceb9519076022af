"""`arena check` as a command, on real processes."""

import csv
import io
import json
import subprocess
import sys

import pytest

from tests.support.commands import command_line, environment, require, run
from tests.support.ports import standard_port_lock
from tests.support.student_bot import unpassed

PATIENT = ("--start-time", 60, "--ack-time", 60, "--bank", 60, "--jobs", 4)
UNSANDBOXED = ("--sandbox", "none", "--port", 0)


def check(*args, **options):
    return run("arena", "check", *PATIENT, *args, timeout=170, **options)


def kit_with(folder, old, new):
    run("arena", "new", folder)
    source = (folder / "bot.py").read_text(encoding="utf-8")
    assert old in source
    (folder / "bot.py").write_text(source.replace(old, new), encoding="utf-8")
    return folder


def test_our_own_bot_passes_strictly():
    bot = (sys.executable, "-m", "arena", "bot", "--level", "greedy")
    result = check(*UNSANDBOXED, "--strict", "--json", "--", *bot)
    assert unpassed(json.loads(result.stdout)) == {}, result.stdout
    assert result.returncode == 0


def test_a_bot_with_the_port_built_in_is_checked_and_its_fault_explained(tmp_path):
    bot = kit_with(tmp_path / "bot", 'int(os.environ.get("ARENA_PORT", "10000"))', "10000")
    source = (bot / "bot.py").read_text(encoding="utf-8")
    broken = source.replace("board.me = tuple(step)", 'print("\\x1b[2J"); 1 / 0')
    (bot / "bot.py").write_text(broken, encoding="utf-8")
    with standard_port_lock():
        result = check("--", sys.executable, "bot.py", cwd=bot)
    assert result.returncode == 1
    for part in (
        "FAILED: legal-turns",
        "Expected:",
        "Likely cause:",
        "server -> bot",
        "B is the bot",
    ):
        assert part in result.stdout
    assert "ZeroDivisionError" in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts segments")
def test_a_newline_in_a_write_of_its_own_is_a_warning(tmp_path):
    write = "server.sendall(json.dumps(answer).encode())"
    bot = kit_with(tmp_path / "bot", write, f'{write}; server.sendall(b"\\n")')
    result = check(*UNSANDBOXED, "--json", bot)
    assert unpassed(json.loads(result.stdout)) == {"one-write": "warning"}
    assert result.returncode == 0


def test_a_class_gets_one_row_per_bot(tmp_path):
    require("g++")
    run("arena", "new", tmp_path / "=Éva")
    for name, file, text in [
        ("dies", "bot.py", "import no_such_module"),
        ("typo", "bot.cpp", "int main() { return x; }"),
        ("damaged", "bot.zip", "PK, and no more"),
        ("nothing", "notes.md", "I ran out of time."),
    ]:
        (tmp_path / name).mkdir()
        (tmp_path / name / file).write_text(text)
    result = check(*UNSANDBOXED, tmp_path)
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(result.stdout))}
    assert {name: (row["result"], row["starts"], row["sizes"]) for name, row in rows.items()} == {
        "'=Éva": ("passed", "passed", "passed"),
        **dict.fromkeys(
            ["damaged", "dies", "nothing", "typo"], ("failed", "failed", "not observed")
        ),
    }
    assert "exited with status 1 before it connected" in rows["dies"]["happened"]
    assert "compiler's output" in rows["typo"]["cause"]
    assert "is damaged" in rows["damaged"]["happened"] and not rows["damaged"]["cause"]
    assert "bot.toml" in rows["nothing"]["happened"]
    assert result.returncode == 1


def test_a_bot_that_never_connects_is_told_the_port():
    sleeper = (sys.executable, "-c", "import time; time.sleep(100)")
    result = run("arena", "check", *UNSANDBOXED, "--start-time", 0.2, "--", *sleeper)
    assert "FAILED: starts" in result.stdout
    assert "must connect to localhost" in result.stdout
    assert result.returncode == 1


def test_a_bot_is_checked_while_the_output_goes_into_its_own_folder(tmp_path):
    (tmp_path / "bot.py").write_text("exit(3)")
    with (tmp_path / "out.txt").open("w") as out:
        command = command_line("arena", "check", tmp_path, *UNSANDBOXED)
        subprocess.run(command, stdout=out, stderr=out, env=environment(), timeout=60)
    assert "exited with status 3" in (tmp_path / "out.txt").read_text()


@pytest.mark.parametrize("word", ["bot.cpp", "gone.py", "", "'unclosed"])
def test_what_is_neither_folder_nor_command_is_wrong_usage(tmp_path, word):
    (tmp_path / "bot.cpp").touch()
    result = run("arena", "check", word, cwd=tmp_path)
    assert result.returncode == 2
    assert "command" in result.stderr
