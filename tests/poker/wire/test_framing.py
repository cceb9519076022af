import itertools
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from poker.client.events import parse_event
from poker.rules.refusal import Refused
from poker.wire.framing import LineReader
from poker.wire.protocol import check_usage, split_command

pytestmark = pytest.mark.portable

LIMIT = 8
PIECES = st.sampled_from([b"\n", b"\r\n", b"\r", b" ", b"a", b"abcd", b"\xef\xbb\xbf", b"\xc3\xa1"])


def read(chunks):
    reader = LineReader(LIMIT)
    return [line for chunk in [*filter(None, chunks), b""] for line in reader.feed(chunk)]


def test_endings_marks_and_blank_lines_are_dropped():
    assert read([b"\xef\xbb\xbfa b\r\n\n \t\r\nc\nd"]) == [b"a b", b"c", b"d"]


def test_a_line_may_reach_the_limit_but_not_pass_it():
    assert read([b"12345678\r", b"\n123456789\nok\n"]) == [b"12345678", None, b"ok"]


@given(st.lists(PIECES, max_size=30).map(b"".join), st.lists(st.integers(0, 80), max_size=10))
def test_where_the_stream_is_cut_makes_no_difference(data, cuts):
    pieces = [data[start:end] for start, end in itertools.pairwise([0, *sorted(cuts), 999])]
    assert read(pieces) == read([data]) == read([bytes([byte]) for byte in data])


def test_an_endless_line_is_reported_once_and_takes_no_memory():
    reader, chunk = LineReader(4096), b"x" * 4096
    tracemalloc.start()
    lines = [line for _ in range(2000) for line in reader.feed(chunk)]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert lines == [None]
    assert peak < 1_000_000
    assert reader.feed(b"end\nnext\n") == [b"next"]


@given(st.binary(min_size=1).filter(bytes.strip))
def test_any_line_is_a_command_or_a_refusal_that_fits_on_a_line(line):
    try:
        check_usage(*split_command(line))
    except Refused as refusal:
        assert str(refusal).isascii() and str(refusal).isprintable()


WORDS = st.sampled_from(["GAME", "STARTED", "GAME_WON", "TIME", "SHOWDOWN", "1", "²", "-", "nan"])


@given(st.lists(WORDS | st.text(), max_size=6).map(" ".join))
def test_the_client_makes_an_event_of_any_line(line):
    assert parse_event(line) is not None
