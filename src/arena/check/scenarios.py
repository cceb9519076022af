"""What a bot is checked for, with the usual cause of each failure."""

from gamehall.check.scoresheet import Scenario

SCENARIOS = {
    "starts": Scenario(
        "It builds, starts and connects",
        "it must connect to localhost on port 10000, or on ARENA_PORT, by itself",
    ),
    "handshake": Scenario(
        "It acknowledges init and start",
        'answer init and every start with {"status": "OK"}, and flush the output',
    ),
    "legal-turns": Scenario(
        "Its turns are legal",
        "the bot's own copy of the board differs from the server's",
    ),
    "moving-first": Scenario(
        "It opens a round",
        'on the first turn of a round, "move" and "exclude" are null; there is nothing to apply',
    ),
    "moving-second": Scenario(
        "It answers the opponent's opening",
        'the first "move" of a round may carry the opponent\'s turn; apply it unless it is null',
    ),
    "id-1": Scenario(
        "It plays with id 1",
        'the bot assumes id 2 or its start cell; take the cells from "coords" and "op_coords"',
    ),
    "id-2": Scenario(
        "It plays with id 2",
        'the bot assumes id 1 or its start cell; take the cells from "coords" and "op_coords"',
    ),
    "fresh-board": Scenario(
        "Each start begins a fresh board",
        "any number of rounds may come; on every start, forget all excluded cells and take "
        "both players' cells from the message",
    ),
    "sizes": Scenario(
        "It plays on other sizes than 7",
        'the size is built into the bot, or numbers are read as single digits; use "K" from init',
    ),
    "start-cells": Scenario(
        "It plays from unusual start cells",
        'the usual start cells are built into the bot; use "coords" and "op_coords" from start',
    ),
    "opponent-error": Scenario(
        "It plays on after the opponent's error",
        "error ends only the round; do not exit and do not answer, but wait for start or over",
    ),
    "own-error": Scenario(
        "It plays on after its own error",
        "error ends only the round, even with the bot's own id; wait for start or over",
    ),
    "single-step": Scenario(
        "It finds the only legal step",
        "the bot skips one of the eight directions, or needs more than one step to choose from",
    ),
    "lost-position": Scenario(
        "It plays on in a lost position",
        "a search that finds every turn lost returns no turn at all; begin with any legal one",
    ),
    "last-exclusion": Scenario(
        "It finds a cell to exclude at the end of a round",
        "the cell just left is free and may be excluded; make the step first, then choose",
    ),
    "in-time": Scenario(
        "It answers in time",
        "the search has a fixed depth, or a loop does not end; watch the clock and stop early",
    ),
    "exits": Scenario(
        "It exits after over",
        "the loop goes on after over, or does not stop when a read returns nothing",
    ),
    "split-messages": Scenario(
        "It reads a message that arrives in pieces",
        "the bot takes one read for one message; collect input until the object is complete",
        only_warns=True,
    ),
    "joined-messages": Scenario(
        "It reads two messages that arrive together",
        "the bot takes one read for one message; keep what follows the first object for later",
        only_warns=True,
    ),
    "no-newlines": Scenario(
        "It needs no newline after a message",
        "the bot reads lines, but messages end with their }. Read up to that instead. Until then "
        "it needs newline = true in bot.toml or a server started with --newline, "
        "and cannot play on the original server",
        only_warns=True,
    ),
    "one-write": Scenario(
        "Each answer is written in one piece",
        "the answer, or a newline after it, is written in parts; write one string, once",
        only_warns=True,
    ),
    "short-answers": Scenario(
        "Each answer fits in 512 bytes",
        "the answer carries extra keys or padding, or a whole buffer is sent instead of its text",
        only_warns=True,
    ),
    "plain-answers": Scenario(
        "Each answer is plain JSON, as specified",
        "this server tolerates it, but the original server parses each read exactly as it is",
        only_warns=True,
    ),
}
