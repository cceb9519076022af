import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.wire import protocol
from arena.wire.framing import Framer, OverLimit, Unreadable

pytestmark = pytest.mark.portable

TEXT = st.text(st.sampled_from('{}[]"\\\n é𝄞a'), max_size=8)
VALUES = st.recursive(
    st.none() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)
FRAMES = st.builds(
    lambda document, indent, escape: json.dumps(
        document, indent=indent, ensure_ascii=escape
    ).encode(),
    st.dictionaries(TEXT, VALUES, max_size=3),
    st.sampled_from([None, 2]),
    st.booleans(),
)
FILLER = st.lists(st.sampled_from([b" ", b"\r\n", b"\t", b"\0", b"\xef\xbb\xbf"])).map(b"".join)


def frames_of(stream, piece, **limits):
    """What comes of `stream` in reads of `piece` bytes: frames, then perhaps an error's type."""
    framer, found = Framer(**limits), []
    try:
        for start in range(0, len(stream), piece):
            framer.feed(stream[start : start + piece])
            found += iter(framer.take, None)
    except Unreadable as error:
        found.append(type(error))
    return found


@given(st.lists(st.tuples(FILLER, FRAMES), max_size=4), st.integers(1, 60))
def test_objects_come_out_whole_however_the_stream_is_cut(parts, piece):
    stream = b"".join(filler + frame for filler, frame in parts)
    assert frames_of(stream, piece) == [frame for _, frame in parts]


@given(
    st.lists(st.sampled_from([*(bytes([b]) for b in b'{{}}[]""\\ a\xef\xbb\xbf')])).map(b"".join)
)
def test_verdict_on_any_bytes_does_not_depend_on_the_cuts(stream):
    limits = {"max_size": 12, "max_depth": 3}
    assert frames_of(stream, 1, **limits) == frames_of(stream, 1000, **limits)


@pytest.mark.parametrize("piece", [1, 4096, 10**6])
def test_size_limit_counts_the_filler_and_is_exact(piece):
    frame = b'{"a": "' + b"x" * 1000 + b'"}'
    at_limit = frame.rjust(65536)
    assert frames_of(at_limit * 2, piece) == [frame, frame]
    assert frames_of(b" " + at_limit, piece) == [OverLimit]


def test_depth_limit_is_exact():
    def nested(levels):
        return b'{"a":' + b"[" * (levels - 1) + b"]" * (levels - 1) + b"}"

    assert frames_of(nested(32), 7) == [nested(32)]
    assert frames_of(nested(33), 7) == [OverLimit]


@pytest.mark.parametrize("stream", [b"x", b"[", b"\xef\xbbx", b'{"move": [1, 2}'])
def test_hopeless_input_is_refused_without_waiting(stream):
    assert frames_of(stream, 1) == [Unreadable]


@given(st.text() | st.text(min_size=200, max_size=400))
def test_error_message_is_short_ascii_json_whatever_its_text(text):
    message = protocol.error_message("invalid input: " + text, 1)
    assert len(message + b"\n") <= 256 and message.isascii() and message.count(b"}") == 1
    assert json.loads(message)["msg"].startswith("invalid input")


PIECES = ['"move": [1, 3]', '"exclude":[4,1]', '"status": "ok"', '"a": [[]]', '"b": "}"', "}{"]


@given(st.lists(st.sampled_from(PIECES), max_size=4), FILLER, st.booleans())
def test_shortcut_reads_what_the_framer_and_parser_would(pieces, filler, move_expected):
    data = ("{" + ", ".join(pieces) + "}").encode() + filler
    if (answer := protocol.plain_answer(data)) is not None:
        (frame,) = frames_of(data, 100, max_depth=2)
        assert answer == protocol.parse_answer(frame, move_expected=move_expected)


def test_shortcut_takes_the_usual_answers():
    assert protocol.plain_answer(b'{"move":[1,3],"exclude":[4,1]}\r\n').turn == ((1, 3), (4, 1))
    assert protocol.plain_answer(b'{"status": "OK"}') == protocol.Acknowledgement()
