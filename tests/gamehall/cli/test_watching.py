import click
import pytest

from gamehall.cli.watching import feed_address


@pytest.mark.parametrize(
    ("text", "key", "expected"),
    [
        ("localhost", None, ("localhost", 8000, False, "/ws/poker")),
        ("9000", "a/é", ("localhost", 9000, False, "/ws/poker/a%2F%C3%A9")),
        ("::1", None, ("::1", 8000, False, "/ws/poker")),
        ("[::1]:9", None, ("::1", 9, False, "/ws/poker")),
        ("http://rig.example:81/#/", None, ("rig.example", 81, False, "/ws/poker")),
        ("https://rig.example/games/", "r", ("rig.example", 443, True, "/games/ws/poker/r")),
        ("ws://rig:9/ws/poker/a%2Fb?token=x", None, ("rig", 9, False, "/ws/poker/a%2Fb?token=x")),
    ],
)
def test_an_address_may_be_written_in_any_usual_way(text, key, expected):
    assert feed_address(text, 8000, "poker", key) == expected


@pytest.mark.parametrize("text", ["", "99999", "rig:port", "ftp://rig", "http://[", "http://"])
def test_anything_else_is_a_usage_error(text):
    with pytest.raises(click.UsageError, match="not an address"):
        feed_address(text, 8000, "poker", None)
