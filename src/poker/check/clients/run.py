"""Taking a client through its scenarios: one that we start, or one that a person uses."""

import contextlib
import math
import re
import socket
from collections.abc import Callable

import trio
from msgspec.structs import replace

from gamehall.check.scoresheet import Failed, NotObserved, Scoresheet
from gamehall.check.verdicts import Finding, Verdict, last_lines
from gamehall.launch.cores import Slots
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.meeting import StartedBot, meet
from gamehall.launch.running import Running
from gamehall.net.connection import Connection
from gamehall.net.listener import Listener
from gamehall.submissions.entrants import Entrant
from poker.check.clients.dealer import Dealer, Silence
from poker.check.clients.scenarios import PLAYS, SCENARIOS, Rehearsal
from poker.check.clients.users import Person, Sight, Typist
from poker.check.programs import Program, program_of

_NEEDS_A_SCREEN = re.compile(
    r"\$DISPLAY|DISPLAY variable|HeadlessException|[Cc]annot open display|connect to display"
    r"|platform plugin|No module named '_?tkinter'|package javafx|libawt_xawt"
)
_UNDRIVEN = "{}; give its commands in poker.toml, or use poker check --client --listen"
_FLOOD = 20_000  # Characters. No client has that much to say about a closed connection.
_PERSONS_PATIENCE = 600.0
_GONE = Sight("that the connection is lost", lambda screen: re.search(r"\w{3}", screen))


async def check_built_client(
    launcher: Launcher, submission: Entrant, built: Built, patience: float, cores: Slots
) -> list[Verdict]:
    """Each scenario has a fresh process, so that one crash spoils no other."""
    sheet = Scoresheet(SCENARIOS)
    program = await trio.to_thread.run_sync(program_of, submission, "client")
    for name in SCENARIOS:
        if sheet.can_run(name):
            with sheet.judging(name):
                await _play_afresh(name, launcher, built, program, patience, cores)
                sheet.passed(name)
    return sheet.verdicts(NotObserved("the client could not be driven"))


async def _play_afresh(
    name: str,
    launcher: Launcher,
    built: Built,
    program: Program,
    patience: float,
    cores: Slots,
) -> None:
    opening = program.templates["start"] and program.templates["start"].rstrip("\n") + "\n"
    async with contextlib.AsyncExitStack() as stack:
        async with cores:
            client = await stack.enter_async_context(meet(launcher, built, typing=opening))
        if client.connection is None or client.process is None or client.arrivals is None:
            raise _why_absent(client, built)
        await client.arrivals.end()
        user = Typist(client.process, program.templates, patience)
        play = Rehearsal(Dealer(client.connection, patience), user)
        try:
            if name == "server-gone":
                await _hang_up(play, client.process)
            elif name != "starts":
                await _rehearse(name, play)
        except Failed as failure:
            await trio.sleep(0.1)  # For its last words.
            raise Failed(
                replace(failure.finding, output=last_lines(client.output.text()))
            ) from None


async def _rehearse(name: str, play: Rehearsal) -> None:
    try:
        await PLAYS[name](play)
    except Silence as silence:
        if name == "commands" and not play.dealer.has_heard:
            raise NotObserved(_UNDRIVEN.format("typing made it send nothing")) from None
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


def _why_absent(client: StartedBot, built: Built) -> Exception:
    output = built.output if built.problem else client.output.text()
    if _NEEDS_A_SCREEN.search(output):
        return NotObserved("it is graphical; use poker check --client --listen")
    if client.process is not None and client.process.killed:
        return NotObserved(_UNDRIVEN.format("it did not connect by itself, and may wait for input"))
    shown = "\n".join(output.splitlines()[:30]) if built.problem else last_lines(output)
    expected = "the client builds, starts and connects to the server"
    return Failed(Finding(expected=expected, happened=client.problem or "", cause="", output=shown))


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
                        if name != "starts":
                            await (
                                _hang_up(play, None)
                                if name == "server-gone"
                                else _rehearse(name, play)
                            )
                        sheet.passed(name)
                    tick(sheet.verdicts(unseen)[index])
        nursery.cancel_scope.cancel()
    return sheet.verdicts(unseen)
