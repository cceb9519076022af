"""Taking a client through its scenarios: one that we start, or one that a person uses."""

import contextlib
import math
import re
import socket
from collections.abc import Callable, Mapping

import trio
from msgspec.structs import replace

from gamehall.check.scoresheet import Failed, Hindered, NotObserved, OnVerdicts, Scoresheet
from gamehall.check.verdicts import Finding, Verdict, last_lines
from gamehall.contest.game import CheckResult
from gamehall.launch.cores import Slots
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.running import Running
from gamehall.net.connection import Connection
from gamehall.net.listener import Listener
from gamehall.submissions.entrants import Entrant
from poker.check.clients.dealer import Dealer, Silence
from poker.check.clients.scenarios import PLAYS, SCENARIOS, Rehearsal
from poker.check.clients.starting import ClientStarter
from poker.check.clients.users import Person, Sight, Typist
from poker.check.programs import TEMPLATES, program_of

_OWN_COMMANDS = """[client]
start = "Anna"                      # typed once, if it asks for something first
create = "/new {room} {min_bet}"
join = "2\\n{room}"                  # a menu: \\n is Enter
leave = "/leave {room}"
bet = "/bet {room} {credits}"
"""
_FLOOD = 20_000  # Characters. No client has that much to say about a closed connection.
_PERSONS_PATIENCE = 600.0
_GONE = Sight("that the connection is lost", lambda screen: re.search(r"\w{3}", screen))


async def check_built_client(
    launcher: Launcher,
    submission: Entrant,
    built: Built,
    patience: float,
    cores: Slots,
    on_verdicts: OnVerdicts | None = None,
) -> CheckResult:
    program = await trio.to_thread.run_sync(program_of, submission, "client")
    starter = ClientStarter(launcher, built, program.templates["start"], cores)
    sheet = Scoresheet(SCENARIOS, on_verdicts=on_verdicts)
    return await _ClientRun(starter, program.templates, patience, sheet).check()


class _ClientRun:
    """Each scenario has a fresh process, so that one crash spoils no other."""

    def __init__(
        self,
        starter: ClientStarter,
        templates: Mapping[str, str],
        patience: float,
        sheet: Scoresheet,
    ) -> None:
        self._starter = starter
        self._templates = templates
        self._patience = patience
        self._sheet = sheet
        self._is_mute = False  # It sent nothing at all when the first command was typed.
        self._output = ""  # Of its latest failure.

    async def check(self) -> CheckResult:
        sheet, guess = self._sheet, None
        with sheet.judging("starts"):
            guess = await self._starter.find_way()
            sheet.passed("starts")
        for name in list(SCENARIOS)[1:]:
            if sheet.can_run(name) and not self._is_mute:
                with sheet.judging(name):
                    await self._play_afresh(name)
                    sheet.passed(name)
        if guess is not None:
            sheet.failed("starts", guess, only_warns=True)
        undriven = self._starter.undriven
        if self._is_mute and await self._may_have_own_commands():
            undriven = "it connects, but sends nothing when the protocol's lines are typed"
            sheet.failed("commands", self._own_commands())
        why = "commands failed" if sheet.has_failed("commands") else "it could not be driven"
        withheld = f"The client could not be driven: {undriven}." if undriven else ""
        return CheckResult(sheet.verdicts(Hindered(why)), withheld=withheld)

    async def _play_afresh(self, name: str) -> None:
        async with self._starter.start() as client:
            if client.connection is None or client.process is None:
                raise self._starter.absence(client)
            user = Typist(client.process, self._templates, self._patience)
            play = Rehearsal(Dealer(client.connection, self._patience), user)
            try:
                await _rehearse(name, play, self._sheet, client.process)
            except Failed as failure:
                await trio.sleep(0.1)  # For its last words.
                self._is_mute = name == "commands" and not play.dealer.has_sent
                self._output = last_lines(client.output.text())
                raise Failed(replace(failure.finding, output=self._output)) from None

    async def _may_have_own_commands(self) -> bool:
        """Not if its poker.toml has told us what to type, nor if it leaves without any typing."""
        if self._templates["create"] != TEMPLATES["create"]:
            return False
        async with self._starter.start() as client:
            if client.connection is None:
                return False
            with trio.move_on_after(self._patience):
                return bool(await client.connection.read())
        return True

    def _own_commands(self) -> Finding:
        return Finding(
            expected="a CREATE_ROOM line, when that line is typed to it",
            happened="typing made it send nothing",
            cause="it has commands of its own, which the checker cannot know. "
            "Write them into poker.toml, like this. For a client that cannot be typed to, "
            "use poker check --client --listen",
            picture=_OWN_COMMANDS,
            output=self._output,
        )


async def _rehearse(name: str, play: Rehearsal, sheet: Scoresheet, process: Running | None) -> None:
    play.has_bad_commands = sheet.has_failed("commands")
    try:
        if name == "server-gone":
            await _hang_up(play, process)
        elif name != "starts":
            await PLAYS[name](play)
    except Silence as silence:
        raise play.dealer.failure(str(silence), "it sent nothing", "") from None


async def _hang_up(play: Rehearsal, process: Running | None) -> None:
    with contextlib.suppress(Silence):
        await play.join()
    await play.user.look_away()
    play.dealer.note("server", "", "closes the connection")
    before = process.output.size if process else 0
    await play.dealer.connection.finish()
    if not await play.user.sees(_GONE) and not (process and process.status is not None):
        raise play.dealer.failure(
            "it says so, or ends",
            "it did neither",
            "a read that returns nothing means that the server has gone",
        )
    if process and process.output.size - before > _FLOOD:
        raise play.dealer.failure(
            "it says so once",
            "it never stops printing",
            "its loop goes on after a read that returns nothing",
        )


async def check_with_person(listener: Listener, tick: Callable[[Verdict], None]) -> list[Verdict]:
    """One connection serves for all scenarios, for as long as it lasts."""
    sheet, unseen = Scoresheet(SCENARIOS), NotObserved("it was not tried")
    arriving, arrivals = trio.open_memory_channel[socket.socket](math.inf)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(listener.accept_all, lambda sock, _: arriving.send_nowait(sock))
        with contextlib.closing(Connection(await arrivals.receive(), nursery)) as connection:
            listener.close()
            play = Rehearsal(Dealer(connection, _PERSONS_PATIENCE), Person())
            for index, name in enumerate(SCENARIOS):
                if sheet.can_run(name):
                    with sheet.judging(name):
                        await _rehearse(name, play, sheet, None)
                        sheet.passed(name)
                    tick(sheet.verdicts(unseen)[index])
        nursery.cancel_scope.cancel()
    return sheet.verdicts(unseen)
