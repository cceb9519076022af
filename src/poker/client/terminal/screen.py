"""Playing in a terminal: announcements scroll above the prompt, and the rooms stand below it.

prompt_toolkit needs asyncio, so Trio runs as a guest on its loop, in the same thread.
"""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager

import click
import trio
from prompt_toolkit import ANSI, PromptSession
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.patch_stdout import StdoutProxy
from prompt_toolkit.styles import Style

from gamehall.lifecycle import first_of, until_signal
from poker.client.api import Client
from poker.client.terminal import wording
from poker.client.terminal.console import Console, Glance, HandChanged
from poker.client.terminal.grammar import USAGES, completions, verb_of
from poker.client.terminal.view import status

_ROOMS_BELOW = 6
_CHOICES_SHOWN = 40
_REFRESH = 0.25


def play_on_screen(connecting: AbstractAsyncContextManager[Client]) -> None:
    async def play() -> None:
        async with connecting as client:
            screen = _Screen(client)
            try:
                await screen.run()
            finally:
                screen.close()

    asyncio.run(_host(lambda: until_signal(play)))


async def _host(job: Callable[[], Awaitable[object]]) -> None:
    loop = asyncio.get_running_loop()
    ended = loop.create_future()
    trio.lowlevel.start_guest_run(
        job,
        run_sync_soon_threadsafe=loop.call_soon_threadsafe,
        done_callback=ended.set_result,
        host_uses_signal_set_wakeup_fd=True,
    )
    (await ended).unwrap()


class _Cancelled(Exception):
    """Ctrl-C at the prompt. A KeyboardInterrupt would tear down asyncio's loop."""


class _Screen:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._loop = asyncio.get_running_loop()
        self._output = StdoutProxy(sleep_between_writes=0.02, raw=True)
        self._console = Console(client, self._say)
        self._seen: Glance | None = None
        keys = KeyBindings()
        keys.add("tab")(self._complete)
        self._prompt: PromptSession[str] = PromptSession(
            "> ",
            history=_Forgetful(),
            key_bindings=keys,
            bottom_toolbar=self._rooms_below,
            refresh_interval=_REFRESH,
            style=Style.from_dict({"bottom-toolbar": "noreverse"}),
            interrupt_exception=_Cancelled,
        )
        self._prompt.default_buffer.on_text_changed += self._note_typing

    async def run(self) -> None:
        console = self._console
        self._say("EASYPOKER. Type `join ROOM`, `create ROOM` or `help`.")
        if self._client.extended:
            await console.obey("rooms")
        await first_of(console.follow_events, console.done.wait, self._take_commands)

    def close(self) -> None:
        self._say(self._console.farewell())
        self._output.close()

    def _say(self, text: str) -> None:
        self._output.write((click.unstyle(text) if os.environ.get("NO_COLOR") else text) + "\n")

    def _note_typing(self, _buffer: object) -> None:
        if not self._prompt.default_buffer.text:
            self._seen = None
        elif self._seen is None:
            self._seen = self._console.glance()

    def _complete(self, key: KeyPressEvent) -> None:
        """As a shell does. A menu would cover the rooms, and fill in after a quick Enter."""
        seated = [room.name for room in self._console.view.seated()]
        typed = key.current_buffer.document.text_before_cursor
        choices = completions(typed, seated, self._console.known_rooms)
        common = os.path.commonprefix([choice + " " for choice in choices])  # noqa: RUF071
        if rest := common[len(typed.rpartition(" ")[2]) :]:
            key.current_buffer.insert_text(rest)
        elif choices:
            self._say("  ".join(choices[:_CHOICES_SHOWN]))

    async def _take_commands(self) -> None:
        again = ""
        while not self._console.done.is_set() and (line := await self._read(again)) is not None:
            try:
                await self._console.obey(line, self._seen)
                again = ""
            except HandChanged as overtaken:
                self._say(str(overtaken))
                again = line

    async def _read(self, default: str) -> str | None:
        """The next line, or `None` to quit."""
        self._seen = self._console.glance() if default else None
        answered = trio.Event()
        asking = self._loop.create_task(
            self._prompt.prompt_async(default=default, handle_sigint=False)
        )
        asking.add_done_callback(lambda _: answered.set())
        try:
            await answered.wait()
        finally:
            asking.cancel()
            with trio.CancelScope(shield=True):  # It has to give the terminal back first.
                await answered.wait()
        try:
            return asking.result()
        except _Cancelled:
            return "" if self._prompt.default_buffer.text else None
        except EOFError:
            return None

    def _rooms_below(self) -> ANSI:
        view = self._console.view
        rooms = view.seated()
        if len(rooms) > _ROOMS_BELOW:  # Those that need a bet must not be the hidden ones.
            rooms.sort(key=lambda room: (not room.playing, room.bet is not None, room.deadline))
        facts = [self._client.name or "guest", wording.summary(view.games, view.net)]
        facts += [f"{len(rooms) - _ROOMS_BELOW} more in `status`"] * (len(rooms) > _ROOMS_BELOW)
        facts += [wording.problem("offline")] * (not view.online)
        heading = f"── {' · '.join(facts)} "
        rule = "─" * (self._prompt.output.get_size().columns - 1 - wording.width_of(heading))
        lines = status(rooms[:_ROOMS_BELOW], trio.current_time())
        return ANSI("\n".join([heading + rule, *lines]))


class _Forgetful(InMemoryHistory):
    """Keeps only lines that cannot hold a password, and only in memory."""

    def append_string(self, string: str) -> None:
        if any(verb_of(word) in USAGES or word.isdecimal() for word in string.split()[:1]):
            super().append_string(string)
