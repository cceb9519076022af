"""What a release has offered stays, and what it has stored opens."""

import json
import shutil

import pytest

from tests.support.commands import run
from tests.support.surface import FIXTURES, GAMES, PARTS
from tests.support.tournament import UNSANDBOXED, logged, page, read_csv, tournament

RELEASE_1 = json.loads((FIXTURES / "release-1.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("part", PARTS)
def test_nothing_of_release_1_is_gone(part):
    assert RELEASE_1[part] and set(RELEASE_1[part]) - set(PARTS[part]()) == set()


def holds(new, old):
    """Later formats may add keys."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("game", GAMES)
def test_records_of_format_1_open_whole(tmp_path, game):
    records = FIXTURES / f"{game}-format-1.db"
    exported = run(game, "export", "--db", shutil.copy(records, tmp_path)).stdout.splitlines()
    expected = records.with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
    assert holds(list(map(json.loads, exported)), list(map(json.loads, expected)))


@pytest.mark.parametrize("format_", ["round-robin", "swiss", "knockout"])
def test_a_half_played_tournament_of_format_1_resumes(tmp_path, format_):
    """Each was written by version 1.0.0, and stopped by Ctrl-C after three matches."""
    stored = FIXTURES / "tournament-format-1"
    out = shutil.copytree(stored / format_, tmp_path / "out")
    kept = read_csv(out / "matches.csv")
    result = tournament(stored / "bots", out, *UNSANDBOXED, "--format", format_, "--json")
    assert logged(result, "resuming")[0]["done"] == len(kept) == 3
    assert read_csv(out / "matches.csv")[:3] == kept
    points = {row["name"]: row["points"] for row in json.loads(result.stdout)["standings"]}
    assert points == json.loads((stored / "points.json").read_text())[format_]
    assert "written in format 1" in page(out, "b0")
