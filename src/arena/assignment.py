"""The Isola assignment: what its grade is made of, and how each part is found out.

Everybody meets the built-in levels on the same openings. Bots that make the very same turns in all
those rounds are taken for one program, and one of them plays the class for all.
"""

import contextlib
from collections import Counter
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import trio
from msgspec.structs import replace

from arena.bots.levels import LEVELS, require_level
from arena.check.run import Checker, Report
from arena.check.scenarios import SCENARIOS
from arena.settings import BotLaunchSettings, MatchSettings
from arena.spectate.section import STATIC
from arena.tournament.graded_pairs import PairPlayer, PairResult, open_pair_player
from arena.tournament.ladder import LEVEL_RATINGS, LadderMatches, open_ladder_matches, replay_for
from arena.tournament.local_runner import open_local_runner
from arena.tournament.settings import GradingPlaySettings
from arena.wire.protocol import KEYWORD
from gamehall.course.plugin import LadderPlugin, Plugin
from gamehall.grading.class_schedule import ClassSchedule
from gamehall.grading.exercise import Assessment, GradePart, Grader, Score, score_verdicts
from gamehall.grading.identity import Identity, identify
from gamehall.grading.workspace import Workspace, key_of
from gamehall.launch.cores import Slots, default_jobs
from gamehall.lifecycle import map_concurrently
from gamehall.ranking.pairing import derived_number
from gamehall.ranking.ratings import Meeting
from gamehall.ranking.sprt import SequentialTest
from gamehall.ranking.strength import class_shares
from gamehall.submissions.entrants import Entrant, built_in
from gamehall.text import counted

# A bot that is no stronger passes once in 100 tries, and one 150 Elo stronger fails once in 50.
BEATS = SequentialTest(elo0=0, elo1=150, alpha=0.01, beta=0.02)
MAX_PAIRS = 100
_FAULTS_SHOWN = 3
_COUNTED = [name for name, scenario in SCENARIOS.items() if not scenario.only_warns]
_STARTERS = Path(__file__).with_name("starters")
_ABSENT = Score(0, "It did not play, since it does not start.")


@dataclass
class _Bot:
    entrant: Entrant
    identity: Identity
    scores: dict[str, Score] = field(default_factory=dict)
    starts: bool = False
    behaviour: str = ""


@dataclass
class IsolaAssignment:
    match: MatchSettings
    launch: BotLaunchSettings
    play: GradingPlaySettings
    name: str = "arena"
    titles: Sequence[str] = ("Kutyaszorító", "Kutyaszorito", "Isola")
    keyword: str = KEYWORD
    starters: Path = _STARTERS
    parts: Mapping[str, GradePart] = field(
        default_factory=lambda: {
            "protocol": GradePart("Keeps the protocol", 40, is_check=True),
            "random": GradePart("Beats the level random", 10),
            "greedy": GradePart("Beats the level greedy", 15),
            "search": GradePart("Beats the level search", 15),
            "strong": GradePart("Beats the level strong", 0),
            "class": GradePart("Strength within the class", 20, needs_class=True),
        }
    )

    def programs(self, entrant: Entrant) -> Mapping[str, Entrant]:
        return {"bot": entrant}

    @contextlib.asynccontextmanager
    async def open_grader(
        self, workspace: Workspace, slots: Slots | None = None
    ) -> AsyncIterator["_Grader"]:
        jobs = self.play.jobs or default_jobs()
        async with (
            open_local_runner(self.launch, hidden=workspace.hidden) as runner,
            open_pair_player(
                runner,
                workspace,
                self.match,
                nodes=self.play.nodes,
                slots=slots or trio.CapacityLimiter(jobs),
            ) as player,
        ):
            await runner.prepare([], jobs)
            yield _Grader(self, workspace, player, jobs)


class _Grader:
    def __init__(
        self, assignment: IsolaAssignment, workspace: Workspace, player: PairPlayer, jobs: int
    ) -> None:
        self.player = player
        self._match, self._launch, self._play = assignment.match, assignment.launch, assignment.play
        self._workspace, self._jobs = workspace, jobs
        self.checks_at_once = jobs + 1  # A check also waits.
        self._rules = key_of(self._match, self._launch.limits)

    async def build_output(self, entrant: Entrant) -> str:
        return (await self.player.built(entrant)).output

    async def assess(self, entrants: Sequence[Entrant], parts: Collection[str]) -> list[Assessment]:
        levels = [require_level(each) for each in LEVELS if each in parts]
        bots = [_Bot(each, identify(each, self._launch)) for each in entrants]
        await self._workspace.each(self._check, bots, "bots checked", at_once=self._jobs)
        playing = [bot for bot in bots if bot.starts]
        if levels or "class" in parts:
            await self._meet_levels(playing, levels)
        if "class" in parts:
            await self._meet_class(playing)
        return [
            Assessment(
                {part: bot.scores.get(part, _ABSENT) for part in parts},
                "" if bot.starts else bot.identity.excuse,
            )
            for bot in bots
        ]

    async def forget(self, name: str) -> None:
        await self.player.forget(name)

    async def checked(self, entrant: Entrant) -> Entrant:
        """As it is to play."""
        if entrant.level is not None:
            return entrant
        await self._check(bot := _Bot(entrant, identify(entrant, self._launch)))
        return bot.entrant

    async def _check(self, bot: _Bot) -> None:
        async def run() -> Report:
            checker = Checker(self._match, strict=False, jobs=self.player.slots)
            built = await self.player.built(bot.entrant)
            return await checker.check_built(self.player.runner.launcher, built)

        key = key_of("check", self._rules, bot.identity.key)
        report = await self._workspace.remember(key, Report, run)
        found = {each.scenario for each in report.verdicts if each.finding}
        bot.scores["protocol"] = score_verdicts(report.verdicts, _COUNTED)
        bot.starts = "starts" not in found
        if "no-newlines" in found:  # It has been warned of that, and need not lose every match.
            bot.entrant = replace(bot.entrant, recipe=replace(bot.entrant.recipe, newline=True))

    async def _meet_levels(self, bots: Sequence[_Bot], levels: Sequence[str]) -> None:
        async def meet_all(bot: _Bot) -> None:
            # Whatever the rubric, this level is met, since it tells the programs apart.
            met = list(dict.fromkeys(["random", *levels]))
            results = await map_concurrently(lambda level: self._meet(bot, level), met)
            bot.behaviour = key_of([each.play for each in results[0]])
            bot.scores |= {
                level: _level_score(pairs) for level, pairs in zip(met, results, strict=True)
            }

        await self._workspace.each(meet_all, bots, "bots have met the levels", at_once=self._jobs)

    async def _meet(self, bot: _Bot, level: str) -> list[PairResult]:
        pairs: list[PairResult] = []
        opponent = built_in(level).renamed(f"{level} (built-in)")
        while len(pairs) < MAX_PAIRS and BEATS.decision(_counts(pairs)) is None:
            key = key_of(
                "level", self._rules, bot.identity.key, level, self._play.nodes, len(pairs)
            )
            seed = derived_number(self._match.seed or 0, level, len(pairs))
            pairs.append(await self.player.pair(key, bot.entrant, opponent, seed))
        return pairs

    async def _meet_class(self, bots: Sequence[_Bot]) -> None:
        players = {bot.behaviour: bot.entrant for bot in bots}
        prefix = f"class {self._rules} "
        stored = await self._workspace.recall(prefix, PairResult)
        found = ((key.split()[2], key.split()[3], each) for key, each in stored.items())
        results = [each for each in found if each[0] in players and each[1] in players]
        played = [(first, second, each.score) for first, second, each in results]
        schedule = ClassSchedule(list(players), played, (self._play.class_rounds + 1) // 2)

        async def meet(_: int) -> None:
            first, second, times = meeting = await schedule.choose()
            seed = derived_number(self._match.seed or 0, *meeting)
            key = f"{prefix}{first} {second} {times}"
            while key in stored:  # A stop has left a gap among the matches of these two.
                key, seed = f"{key}+", seed + 1
            result = stored[key] = await self.player.pair(
                key, players[first], players[second], seed
            )
            schedule.note(first, second, result.score)
            results.append((first, second, result))

        waiting = range(schedule.to_play)
        await self._workspace.each(meet, waiting, "matches within the class", at_once=self._jobs)
        _score_class(bots, sorted(results, key=lambda each: each[2].match))


@contextlib.asynccontextmanager
async def _open_contest(grader: Grader, cluster: str | None) -> AsyncIterator[LadderMatches]:
    assert isinstance(grader, _Grader)
    async with open_ladder_matches(grader.player, grader.checked, cluster) as matches:
        yield matches


OFFER = Plugin(
    IsolaAssignment,
    settings=(MatchSettings, BotLaunchSettings, GradingPlaySettings),
    usual=("size", "move_time", "bank", "max_memory", "fetch"),
    without=("rounds", "openings", "no_clock"),
    ladder=LadderPlugin(
        levels=LEVEL_RATINGS,
        open_contest=_open_contest,
        replay=replay_for,
        static=STATIC,
    ),
)


def _counts(pairs: Sequence[PairResult]) -> list[int]:
    signs = Counter(
        (first > second) - (first < second) for first, second in (p.score for p in pairs)
    )
    return [signs[-1], signs[0], signs[1]]


def _level_score(pairs: Sequence[PairResult]) -> Score:
    beats = BEATS.decision(_counts(pairs)) == "H1"
    won, lost = (sum(each.score[side] for each in pairs) for side in (0, 1))
    verdict = "beats it, with 99% confidence" if beats else "does not show it to be the stronger"
    return Score(
        float(beats),
        f"{won}-{lost} in rounds {verdict}.",
        details=_faults([(each, 1) for each in pairs]),
    )


def _score_class(bots: Sequence[_Bot], results: Sequence[tuple[str, str, PairResult]]) -> None:
    copies = Counter(bot.behaviour for bot in bots)
    index = {behaviour: number for number, behaviour in enumerate(copies)}
    meetings = [
        Meeting(index[first], index[second], *each.score) for first, second, each in results
    ]
    shares = class_shares(list(copies.values()), meetings) if copies else []
    own: dict[str, list[tuple[PairResult, int]]] = {behaviour: [] for behaviour in copies}
    for first, second, result in results:
        own[first].append((result, 1))
        own[second].append((result, 2))
    for bot in bots:
        share, relative, rating = shares[index[bot.behaviour]]
        summary = (
            f"Rated {rating.elo:+.0f} ± {rating.high - rating.elo:.0f} after "
            f"{counted(2 * len(own[bot.behaviour]), 'round')}, it would win {share:.0%} of its "
            f"rounds against the class, and the best bot {share / relative:.0%}."
        )
        # What a twin printed is not this student's to read.
        faults = _faults(own[bot.behaviour]) if copies[bot.behaviour] == 1 else []
        bot.scores["class"] = Score(relative, summary, details=faults)


def _faults(results: Sequence[tuple[PairResult, int]]) -> list[str]:
    """The first of each kind that the bot made, given the side that it had in each pair."""
    texts: dict[str, str] = {}
    for result, player in results:
        for fault in (each for each in result.faults if each.player == player):
            lines = [
                f"Match {result.match}: {fault.message}",
                fault.hint,
                fault.received,
                result.outputs[player - 1],
            ]
            texts.setdefault(fault.kind, "\n".join(filter(None, lines)))
    return list(texts.values())[:_FAULTS_SHOWN]
