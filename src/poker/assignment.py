"""The EASYPOKER assignment: a server and a client, each graded by its checker's scenarios."""

import contextlib
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import trio
from msgspec.structs import replace

from gamehall.check.verdicts import Verdict
from gamehall.course.plugin import Plugin
from gamehall.grading.exercise import Assessment, GradePart, Score, score_verdicts
from gamehall.grading.identity import identify
from gamehall.grading.workspace import Workspace, key_of
from gamehall.launch.cores import Slots
from gamehall.launch.launcher import Launcher
from gamehall.submissions.entrants import Entrant
from poker.check.classes import open_checking
from poker.check.clients.run import check_submitted_client
from poker.check.programs import program_of
from poker.check.servers import check_submitted_server
from poker.check.settings import CheckSettings
from poker.settings import PokerLaunchSettings
from poker.wire.protocol import KEYWORD


class PokerAssignment:
    name = "poker"
    titles: Sequence[str] = ("EASYPOKER", "Poker")
    keyword = KEYWORD
    starters = Path(__file__).with_name("starters")
    parts: Mapping[str, GradePart] = {
        "server": GradePart("The server's scenarios", 70, is_check=True),
        "client": GradePart("The client's scenarios", 30, is_check=True),
    }

    def __init__(self, settings: CheckSettings, launch: PokerLaunchSettings) -> None:
        self.settings, self.launch = settings, launch

    def programs(self, entrant: Entrant) -> Mapping[str, Entrant]:
        return {role: program_of(entrant, role).entrant for role in self.parts}

    @contextlib.asynccontextmanager
    async def open_grader(
        self, workspace: Workspace, slots: Slots | None = None
    ) -> AsyncIterator["_Grader"]:
        checking = open_checking(self.launch, self.settings.jobs, workspace.hidden)
        async with checking as (launcher, cores, jobs):
            yield _Grader(self, workspace, launcher, slots or cores, jobs)


OFFER = Plugin(
    PokerAssignment,
    settings=(CheckSettings, PokerLaunchSettings),
    usual=("bet_time", "port", "max_memory", "fetch"),
    without=("host",),
)


@dataclass
class _Grader:
    assignment: PokerAssignment
    workspace: Workspace
    launcher: Launcher
    cores: Slots
    checks_at_once: int

    async def build_output(self, entrant: Entrant) -> str:
        outputs = []
        async with self.cores:
            programs = await trio.to_thread.run_sync(self.assignment.programs, entrant)
            for program in programs.values():
                outputs.append((built := await self.launcher.build(program)).output)
                await self.launcher.discard(built)
        return "".join(dict.fromkeys(outputs))

    async def assess(self, entrants: Sequence[Entrant], parts: Collection[str]) -> list[Assessment]:
        found = dict[str, Assessment]()
        rules = key_of(replace(self.assignment.settings, jobs=None), self.assignment.launch.limits)

        async def assess(entrant: Entrant) -> None:
            identity, scores = identify(entrant, self.assignment.launch), dict[str, Score]()
            for part in parts:
                key, check = key_of(part, rules, identity.key), partial(self._check, entrant, part)
                verdicts = await self.workspace.remember(key, list[Verdict], check)
                scores[part] = score_verdicts(verdicts, [each.scenario for each in verdicts])
            starts = all(score.verdicts[0].finding is None for score in scores.values())
            found[entrant.name] = Assessment(scores, "" if starts else identity.excuse)

        await self.workspace.each(
            assess, entrants, "submissions checked", at_once=self.checks_at_once
        )
        return [found[entrant.name] for entrant in entrants]

    async def forget(self, name: str) -> None:
        """A check discards its own builds."""

    async def _check(self, entrant: Entrant, part: str) -> list[Verdict]:
        launcher, settings = self.launcher, self.assignment.settings
        if part == "client":
            return await check_submitted_client(launcher, entrant, settings.answer_time, self.cores)
        return (await check_submitted_server(launcher, entrant, settings, self.cores)).verdicts
