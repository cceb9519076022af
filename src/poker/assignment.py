"""The EASYPOKER assignment: a server and a client, each graded by its checker's scenarios."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from gamehall.check.verdicts import Verdict
from gamehall.grading.assignment import Assessment, Part, Score, score_verdicts
from gamehall.grading.identity import identify
from gamehall.grading.workspace import Workspace, key_of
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
    parts: Mapping[str, Part] = {
        "server": Part("The server's scenarios", 70),
        "client": Part("The client's scenarios", 30),
    }

    def __init__(self, settings: CheckSettings, launch: PokerLaunchSettings) -> None:
        self._settings, self._launch = settings, launch

    def programs(self, entrant: Entrant) -> Mapping[str, Entrant]:
        return {role: program_of(entrant, role).entrant for role in self.parts}

    async def assess(
        self, entrants: Sequence[Entrant], parts: Collection[str], workspace: Workspace
    ) -> list[Assessment]:
        settings, found = self._settings, dict[str, Assessment]()
        rules = key_of(replace(settings, jobs=None), self._launch.limits)
        async with open_checking(self._launch, settings.jobs, workspace.hidden) as (
            launcher,
            cores,
            jobs,
        ):

            async def verdicts_on(entrant: Entrant, part: str) -> list[Verdict]:
                if part == "client":
                    return await check_submitted_client(
                        launcher, entrant, settings.answer_time, cores
                    )
                return (await check_submitted_server(launcher, entrant, settings, cores)).verdicts

            async def assess(entrant: Entrant) -> None:
                identity, scores = identify(entrant, self._launch), dict[str, Score]()
                for part in parts:
                    key = key_of(part, rules, identity.key)
                    verdicts = await workspace.remember(
                        key, list[Verdict], partial(verdicts_on, entrant, part)
                    )
                    scores[part] = score_verdicts(verdicts, [each.scenario for each in verdicts])
                starts = all(score.verdicts[0].finding is None for score in scores.values())
                found[entrant.name] = Assessment(scores, "" if starts else identity.excuse)

            await workspace.each(assess, entrants, "submissions checked", at_once=jobs)
        return [found[entrant.name] for entrant in entrants]
