"""Grading a family of programs in one run, and holding each against the band expected of it."""

import html
import zipfile

from tests.support.commands import run
from tests.support.tournament import read_csv, write_files


def patched(text, changes):
    for old, new in changes.items():
        assert old in text, old
        text = text.replace(old, new)
    return text


def grade_family(game, folder, rubric, *flags):
    """By name: the row of grades.csv, with the text of the feedback page under `page`."""
    write_files(folder, {"rubric.toml": rubric})
    command = (game, "grade", "class", "--out", "out", "--rubric", "rubric.toml", *flags)
    result = run(*command, cwd=folder, timeout=280)
    assert result.returncode == 0, result.stderr
    rows = {row["name"]: row for row in read_csv(folder / "out/grades.csv")}
    with zipfile.ZipFile(folder / "out/feedback.zip") as feedback:
        for name, row in rows.items():
            row["page"] = html.unescape(feedback.read(f"{name}.html").decode())
    return rows


def misses(row, part, band, says):
    """What is wrong with the points for `part`, and with the words on the page."""
    low, high = band
    wrong = [f"{row['name']} is not told {words!r}" for words in says if words not in row["page"]]
    if not low <= float(row[part]) <= high:
        wrong.append(f"{row['name']} has {row[part]} for {part}, not {low} to {high}")
    return wrong
