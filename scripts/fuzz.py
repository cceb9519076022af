"""Fuzz one of our parsers: `python scripts/fuzz.py TARGET -max_total_time=60`. Needs atheris.

A target may only fail in the way that its parser promises. Further flags go to libFuzzer.
"""

import contextlib
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["arena", "poker", "gamehall", "tomllib"]):
    import click

    from arena.cli import main as arena_program
    from arena.match import faults
    from arena.match.results import Fault, RoundRecord
    from arena.records import matches as records
    from arena.rules.position import IllegalTurn, Position
    from arena.wire import protocol
    from arena.wire.bot_side import BotSide, Confusing
    from arena.wire.framing import Framer, Unreadable
    from gamehall.submissions.roster import parse_roster
    from poker.client.events import parse_event
    from poker.rules.refusal import Refused
    from poker.wire.framing import LineReader
    from poker.wire.protocol import check_room_name, check_usage, parse_amount, split_command

    # Commands load on demand, and what loads outside this block would not guide the fuzzer.
    _ROOT = click.Context(arena_program)
    _SERVE = arena_program.get_command(_ROOT, "serve")


def _pieces(data: bytes) -> list[bytes]:
    size = 1 + len(data) % 7
    return [data[start : start + size] for start in range(0, len(data), size)]


def _frames(pieces: list[bytes]) -> list[bytes | str]:
    framer = Framer(max_size=200, max_depth=4)
    found: list[bytes | str] = []
    try:
        for piece in pieces:
            framer.feed(piece)
            found += iter(framer.take, None)
    except Unreadable as error:
        found.append(str(error))
    return found


def arena_framer(data: bytes) -> None:
    assert _frames(_pieces(data)) == _frames([data])


def _fault_in(frame: bytes) -> Fault:
    try:
        answer = protocol.parse_answer(frame, move_expected=True)
    except Unreadable as error:
        return faults.unexpected(1, error, frame, asked="move")
    assert protocol.plain_answer(frame) in (None, answer)
    if isinstance(answer, protocol.Move):
        try:
            Position.start().play(answer.turn)
        except IllegalTurn as why:
            return faults.illegal(1, Position.start(), answer.turn, why, frame)
    return faults.unexpected(1, answer, frame, asked="start")


def arena_protocol(data: bytes) -> None:
    """Whatever a bot sends can be announced and stored; a client survives any message."""
    player = BotSide()
    for frame in _frames([data]):
        if isinstance(frame, bytes):
            fault = _fault_in(frame)
            message = protocol.error_message(fault.message, 1)
            assert len(message) < 256 and json.loads(message)["msg"].startswith(fault.kind)
            empty = RoundRecord(
                number=1, first=1, starts=((0, 0), (1, 1)), turns=[], think_times=[],
                ending="fault", winner=2, faults=(fault,),
            )  # fmt: skip
            records.store_round(1, empty)
            with contextlib.suppress(Unreadable, Confusing):
                player.follow(protocol.parse_object(frame))


def _lines(pieces: list[bytes]) -> list[bytes | None]:
    reader = LineReader(40)
    return [line for piece in [*filter(None, pieces), b""] for line in reader.feed(piece)]


def poker_framer(data: bytes) -> None:
    assert _lines(_pieces(data)) == _lines([data])


def poker_protocol(data: bytes) -> None:
    parse_event(data.decode(errors="replace"))
    for line in filter(None, _lines([data])):
        with contextlib.suppress(Refused):
            verb, arguments = split_command(line)
            check_usage(verb, arguments)
            if len(arguments) == 2:
                check_room_name(arguments[0])
                assert 1 <= parse_amount(arguments[1], 1000) <= 1000


def roster(data: bytes) -> None:
    try:
        parse_roster(data)
    except ValueError as error:
        assert type(error) is ValueError, "a library's error has no advice in it"


def settings(data: bytes) -> None:
    assert _SERVE is not None
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(click.UsageError):
        Path(folder, "fuzz.toml").write_bytes(data)
        _SERVE.make_context("serve", ["--config", f"{folder}/fuzz.toml"], parent=_ROOT)


_ISOLA = (
    b'{"cmd":"init","K":3,"id":1}{"cmd":"start","coords":[0,1],"op_coords":[2,1]}'
    b'{"cmd":"move","move":[1,3],"exclude":[4,1]}{"status":"OK","name":"a\\"","client_error":0}'
)
_POKER = b"GAME STARTED a 0 1R 2G 3A 4V 5R 6G\nBET a 10\r\nSHOWDOWN a b 7.5 1R 2G\nTIME a 3"
TARGETS: dict[str, tuple[Callable[[bytes], None], bytes]] = {
    "arena-framer": (arena_framer, _ISOLA),
    "arena-protocol": (arena_protocol, _ISOLA),
    "poker-framer": (poker_framer, _POKER),
    "poker-protocol": (poker_protocol, _POKER),
    "roster": (roster, b'\xef\xbb\xbfClass\r\nName;command;folder\r\na;"python3 b.py";c\r\n'),
    "settings": (settings, b'size = 5\nbank = 1.5\nnewline = true\nallow-origin = ["a"]\ndb = "x"'),
}


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    target, sample = TARGETS[sys.argv[1]]
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate([sample, *sample.splitlines()]):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([sys.argv[0], corpus, *sys.argv[2:]], target)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
