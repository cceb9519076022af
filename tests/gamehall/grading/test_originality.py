"""Staff are told of a kit, of our own source, and of equal submissions."""

import inspect
import json.decoder
import re
import statistics

import pytest

from arena.assignment import PLUGIN
from arena.rules import position
from gamehall.grading.originality import remarks_on
from gamehall.submissions.entrants import entrant_at
from poker.assignment import PLUGIN as POKER
from tests.support.tournament import write_files, zipped

pytestmark = pytest.mark.portable

ISOLA = PLUGIN.make_exercise(*(kind() for kind in PLUGIN.settings))
KIT = (ISOLA.starters / "python" / "bot.py").read_text("utf-8")
OURS = inspect.getsource(position)


def remarks(folder, submissions, exercise=ISOLA, templates=()):
    entrants = [entrant_at(write_files(folder / name, each)) for name, each in submissions.items()]
    return remarks_on(entrants, exercise, templates)


def test_every_kit_is_known(tmp_path):
    poker = POKER.make_exercise(*(kind() for kind in POKER.settings))
    for exercise, count in ((ISOLA, 8), (poker, 4)):
        kits = [entrant_at(path.parent) for path in exercise.starters.rglob("*.toml")]
        found = remarks_on(kits, exercise)
        assert len(found) == count and all("a kit unchanged" in each for each in found)


@pytest.mark.parametrize(
    ("source", "remark"),
    [
        ("# Mine.\n" + KIT.replace("choose_turn", "think"), "has handed in a kit unchanged"),
        (KIT + inspect.getsource(json.decoder), "has added to a kit, and changed nothing"),
        (KIT.replace("random.choice(", "max(", 1), "with next to no change"),
    ],
    ids=["renamed", "padded", "touched"],
)
def test_a_kit_in_disguise_is_known(tmp_path, source, remark):
    (found,) = remarks(tmp_path, {"ann": {"bot.py": source}})
    assert remark in found


def test_a_template_unchanged_is_known(tmp_path):
    template = write_files(tmp_path / "given", {"a.py": "print(1)"})
    found = remarks(tmp_path, {"ann": {"b.py": "print( 1 )"}}, templates=[template])
    assert found == ["ann has handed in a kit unchanged."]


@pytest.mark.parametrize(
    "files",
    [
        {"mine.py": re.sub(r"\b(self|cell|size|step|me|turn)\b", r"x\1", OURS.replace(", ", ","))},
        {"notes.txt": OURS},
        {".venv/lib/a.py": OURS},
        {"lib.whl": zipped({"a/b.py": OURS})},
        {"arena/rules/position.pyc": "compiled"},
    ],
    ids=["disguised", "as text", "hidden", "wheel", "compiled"],
)
def test_our_own_source_is_found(tmp_path, files):
    found = remarks(tmp_path, {"ann": {"bot.py": "import mine"} | files})
    assert found == ["ann holds Gamehall's own source: arena/rules/position.py."]


def test_equal_submissions_are_found_however_short(tmp_path):
    submissions = {
        "a": {"bot.py": "name = input('Name: ')"},
        "b": {"x.py": 'who=input("Name: ")  # Mine', "README.md": "b"},
        "c": {"bot.py": "name = input('Host: ')"},
        "d": {"bot.toml": 'run = "arena bot"'},
        "e": {"bot.toml": 'run = "arena bot"'},
        "f": {"bot.toml": 'run = "other"'},
    }
    assert [each.split(": ")[1] for each in remarks(tmp_path, submissions)] == ["a; b.", "d; e."]


def test_own_work_gets_no_remark(tmp_path):
    on_the_kit = KIT.replace("random.choice(", "best(board, ") + inspect.getsource(json.decoder)
    submissions = {"a": {"bot.py": on_the_kit}, "b": {"bot.py": inspect.getsource(statistics)}}
    assert remarks(tmp_path, submissions) == []
