"""How a bot writes its answers. The original server takes each with one read of 512 bytes."""

import json
from collections.abc import Callable, Sequence

from arena.check.playing import Played
from arena.check.scenarios import SCENARIOS
from arena.check.tap import Exchange
from gamehall.check.verdicts import Finding

ORIGINAL_READ = 512


def answered(all_played: Sequence[Played]) -> list[Exchange]:
    """The exchanges of undisturbed matches, in which all that a bot wrote was one answer each."""
    return [
        exchange
        for played in all_played
        if played.trial.transit == "whole" and not {"blunder", "spoil"} & set(played.trial.plans)
        for exchange in (played.exchanges if played.fault is None else played.exchanges[:-2])
        if exchange.size
    ]


def _several_writes(exchanges: Sequence[Exchange]) -> Finding | None:
    in_reads = [each for each in exchanges if each.reads > 1 and each.size <= ORIGINAL_READ]
    in_segments = [each for each in exchanges if each.segments > 1]
    # A lone extra segment may be one that the system sent again.
    if not (found := in_reads or (in_segments if len(in_segments) > 1 else [])):
        return None
    pieces = max(found[0].reads, found[0].segments)
    happened = f"the answer to {found[0].question} came in {pieces} pieces"
    return _finding("one-write", "the whole answer in one write", happened, found[0])


def _too_long(exchanges: Sequence[Exchange]) -> Finding | None:
    longest = max(exchanges, key=lambda each: each.size)
    if longest.size <= ORIGINAL_READ:
        return None
    happened = f"the answer to {longest.question} had {longest.size:,} bytes"
    return _finding("short-answers", f"at most {ORIGINAL_READ} bytes", happened, longest)


def _not_plain(exchanges: Sequence[Exchange]) -> Finding | None:
    for exchange in exchanges:
        if (oddity := _oddity(exchange)) is not None:
            happened = f"the answer to {exchange.question} {oddity}"
            return _finding("plain-answers", "one JSON object in UTF-8", happened, exchange)
    return None


def _oddity(exchange: Exchange) -> str | None:
    if b"\0" in exchange.answer:
        return "has a NUL byte beside it, as when C code sends sizeof(text) bytes"
    if exchange.size > len(exchange.answer) or not exchange.answer.strip():
        return None
    try:
        answer = json.loads(exchange.answer.decode())
    except ValueError:
        return "has a byte order mark, bytes that are not UTF-8, or a second message beside it"
    if "client_error" in answer:
        return 'has the key "client_error", which is only for failures'
    if exchange.question != "move" and answer.get("status") != "OK":
        return 'does not spell "OK" in capitals'
    return None


def _finding(scenario: str, expected: str, happened: str, exchange: Exchange) -> Finding:
    cause = SCENARIOS[scenario].cause
    return Finding(
        expected=expected, happened=happened, cause=cause, transcript=exchange.transcript
    )


HABITS: dict[str, Callable[[Sequence[Exchange]], Finding | None]] = {
    "one-write": _several_writes,
    "short-answers": _too_long,
    "plain-answers": _not_plain,
}
