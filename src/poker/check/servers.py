"""Checking a server that we build and start ourselves."""

import contextlib
from collections.abc import Callable

import trio
from msgspec.structs import replace

from gamehall.check.scoresheet import Hindered, OnVerdicts, Scenario, Scoresheet
from gamehall.check.verdicts import Finding, Status, last_lines
from gamehall.launch.cores import Slots
from gamehall.launch.dialling import StartedServer, start_server
from gamehall.launch.launcher import Built, Launcher
from gamehall.submissions.commands import Command
from poker.check.arguments import guessed_start, started_with, usual_arguments
from poker.check.run import Report, check_server
from poker.check.scenarios import scenarios_of
from poker.check.settings import CheckSettings

_EXPECTED = "the server builds, starts and listens on a TCP port"


class _OwnServer:
    """Its process lives in a task of its own, so that it can be replaced during a check."""

    def __init__(
        self, launcher: Launcher, built: Built, cores: Slots, nursery: trio.Nursery
    ) -> None:
        self.arguments: Command = ()
        self._launcher = launcher
        self._built = built
        self._cores = cores
        self._nursery = nursery
        self._stop = trio.Event()
        self.started: StartedServer | str = ""

    async def restart(self) -> bool:
        self.stop()
        self._stop = trio.Event()
        self.started = await self._nursery.start(self._keep, self._stop)
        return not isinstance(self.started, str) and self.started.address is not None

    async def try_arguments(self, port: int) -> bool:
        """For a server that does not listen without any. Keep the first with which it does."""
        for arguments in usual_arguments("server", port):
            self.arguments = arguments
            if await self.restart():
                return True
            if isinstance(self.started, str) or self.started.process.status is None:
                break  # Each further try might take the whole --start-time as well.
        return False

    def stop(self) -> None:
        self._stop.set()

    async def dial(self) -> trio.SocketStream:
        assert not isinstance(self.started, str)
        return await self.started.dial()

    def output(self) -> str:
        if isinstance(self.started, str):
            return ""
        process = self.started.process
        ending = f"\n[The server {process.ending}.]" if process.ending else ""
        return last_lines(process.output.text() + ending)

    async def _keep(
        self, stop: trio.Event, task_status: "trio.TaskStatus[StartedServer | str]"
    ) -> None:
        built = started_with(self._built, self.arguments)
        async with start_server(self._launcher, built, self._cores) as server:
            task_status.started(server)
            await stop.wait()


def _started_scenarios(settings: CheckSettings) -> dict[str, Scenario]:
    return {"starts": Scenario("It builds, starts and listens")} | {
        name: each._replace(needs=each.needs or "starts")
        for name, each in scenarios_of(settings.rule).items()
    }


async def check_built_server(
    launcher: Launcher,
    built: Built,
    settings: CheckSettings,
    cores: Slots,
    progress: Callable[[str], None] = lambda text: None,
    on_verdicts: OnVerdicts | None = None,
) -> Report:
    """`cores` bounds the starting. The rest is mostly waiting."""
    sheet = Scoresheet(_started_scenarios(settings), on_verdicts=on_verdicts)
    if built.problem is not None:
        return _absent(sheet, built.problem, "\n".join(built.output.splitlines()[:30]))
    async with trio.open_nursery() as nursery:
        server = _OwnServer(launcher, built, cores, nursery)
        with contextlib.ExitStack() as stack:
            stack.callback(server.stop)
            if not await server.restart():
                problem = await _why_deaf(server.started, launcher)
                output = server.output()
                if not await server.try_arguments(settings.port):
                    return _absent(sheet, problem, output)
            assert isinstance(server.started, StartedServer) and server.started.address
            port = server.started.address[1]
            sheet.passed(
                "starts", f"on port {port}" + f", not {settings.port}" * (port != settings.port)
            )
            report = await check_server(settings, server.dial, progress, sheet=sheet, own=server)
            report = _with_output(report, server.output())
            if server.arguments:
                guess = guessed_start("server", server.arguments)
                starts = replace(report.verdicts[0], status=Status.WARNING, finding=guess)
                report = replace(report, verdicts=[starts, *report.verdicts[1:]])
            return report


async def _why_deaf(started: StartedServer | str, launcher: Launcher) -> str:
    if isinstance(started, str):
        return started
    if started.process.status is None:
        return f"It listened on no port within {launcher.settings.start_time:g} s."
    await started.process.ended()
    await started.process.outlast_shutdown()
    return f"It {started.process.ending} before it listened."


def _absent(sheet: Scoresheet, problem: str, output: str) -> Report:
    sheet.failed("starts", Finding(expected=_EXPECTED, happened=problem, cause="", output=output))
    verdicts = sheet.verdicts(Hindered("starts failed"))
    return Report(passed=False, seconds=0, games=0, readings={}, verdicts=verdicts)


def _with_output(report: Report, output: str) -> Report:
    """An exception in one handler explains many a fault, so the first of them shows the output."""
    verdicts = list(report.verdicts)
    for index, verdict in enumerate(verdicts):
        if (found := verdict.finding) is not None:
            verdicts[index] = replace(
                verdict, finding=replace(found, output=found.output or output)
            )
            break
    return replace(report, verdicts=verdicts)
