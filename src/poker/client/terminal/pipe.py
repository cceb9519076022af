"""Playing without a terminal: commands from standard input, plain lines to standard output."""

import contextlib
import os
import sys
from contextlib import AbstractAsyncContextManager

import click
import trio

from gamehall.lifecycle import first_of, until_signal
from poker.client.api import Client
from poker.client.terminal.console import Console
from poker.wire.framing import LineReader

_MAX_LINE = 4096


def play_through_pipe(connecting: AbstractAsyncContextManager[Client]) -> int:
    """Returns how many lines were not carried out."""

    async def play() -> int:
        async with connecting as client:
            console = Console(client, click.echo)
            try:
                await first_of(console.follow_events, console.done.wait, lambda: _feed(console))
            finally:
                click.echo(console.farewell())
            return console.refusals

    return trio.run(until_signal, play) or 0


async def _feed(console: Console) -> None:
    reader = LineReader(_MAX_LINE)
    while True:
        data = await trio.to_thread.run_sync(_read, abandon_on_cancel=True)
        for line in reader.feed(data):
            if line is None:
                console.refuse(f"That line is longer than {_MAX_LINE} bytes.")
            elif not console.done.is_set():
                await console.obey(line.decode(errors="replace"))
        if not data:
            return await console.await_results()


def _read() -> bytes:
    """From the descriptor, since a thread left inside `sys.stdin` would block the exit."""
    with contextlib.suppress(OSError):
        return os.read(sys.stdin.fileno(), _MAX_LINE)
    return b""
