import subprocess
import sys

import pytest

from gamehall.cli.output import print_table
from gamehall.text import printable, spreadsheet_text

pytestmark = pytest.mark.portable


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@x", "\t=1", "  =1"])
def test_formula_stays_text(text):
    assert spreadsheet_text(text) == "'" + text


def test_control_characters_are_spelled_out():
    assert printable("é\x1b[2J\u202e\n") == "é\\x1b[2J\\u202e\\n"


def test_table_aligns_wide_characters_and_numbers(capsys):
    print_table(["name", "n"], [["日本語", 5], ["a", 10]])
    assert capsys.readouterr().out == "name     n\n日本語   5\na       10\n"


FLOOD = """
import sys, structlog
from gamehall.logs import logging_to_stderr
from gamehall.settings import LogSettings
with logging_to_stderr(LogSettings()):
    log = structlog.get_logger()
    for number in range(60_000):
        log.info("line", number=number)
    print("done", flush=True)
    sys.stdin.readline()
"""


def test_log_reader_that_stops_reading_costs_lines_and_blocks_nothing():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", FLOOD], text=True, **pipes) as process:
        assert process.stdout.readline() == "done\n"
        assert any("log lines lost" in line for line in process.stderr)
        process.communicate("\n")
