"""What `course.toml` may name as a game, and who may change that."""

import pytest

from gamehall.course.reloading import require_harmless
from gamehall.course.settings import parse_course
from tests.support.own_games import BIDS
from tests.support.tournament import write_files


def settings(game):
    return f"[assignments.bids]\ngame = '{game}'\ndeadline = 2999-01-01T00:00:00"


@pytest.mark.parametrize(
    ("game", "words"),
    [
        ("missing.py", "Cannot read the game"),
        ("../bids.py", "within the course's folder"),
        ("earlier/bids.py", "cannot lie in 'earlier'"),
        ("bids", "arena, poker, FILE.py or openspiel:NAME"),
    ],
)
def test_a_wrong_game_is_refused_with_the_cause(tmp_path, game, words):
    with pytest.raises(ValueError, match=words):
        parse_course(tmp_path, settings(game))


def test_the_page_has_the_rules_the_protocol_and_four_kits(tmp_path):
    course = parse_course(write_files(tmp_path, {"bids.py": BIDS}), settings("bids.py"))
    assignment = course.assignments["bids"]
    text, kits, _ = assignment.plugin.materials(assignment.exercise)
    assert "The higher sum wins" in text and '"legal": ["1", "2", "3"]' in text
    assert (assignment.title, list(kits)) == ("Bids", ["cpp", "java", "js", "python"])


def test_the_worker_plays_by_the_rules_that_the_site_has_read(tmp_path):
    site = parse_course(write_files(tmp_path, {"bids.py": BIDS}), settings("bids.py"))
    write_files(tmp_path, {"bids.py": "half an edit"})
    worker = parse_course(tmp_path, site.text, games=site.games)
    assert worker.assignments["bids"].exercise == site.assignments["bids"].exercise


@pytest.mark.parametrize("game", ["other.py", "openspiel:efg_game(filename=notes)"])
def test_the_settings_page_cannot_name_another_game(game):
    require_harmless(settings(game), settings(game))
    with pytest.raises(ValueError, match="only in the file on the server"):
        require_harmless(settings("bids.py"), settings(game))
