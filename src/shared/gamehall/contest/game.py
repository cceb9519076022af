"""All that a contest knows of a game. `arena.tournament.game` is the example to follow."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct

from gamehall.check.scoresheet import OnVerdicts, Scenario
from gamehall.check.verdicts import Status, Verdict
from gamehall.contest.results import MatchSummary, Outputs, RoundResult
from gamehall.launch.cores import CoreClaim, Slots
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.settings import LaunchSettings
from gamehall.ranking.level_test import LEAD
from gamehall.storage.files import Schema
from gamehall.submissions.entrants import Entrant

Openings = Literal["fixed", "random"]


class ScheduledMatch(Struct, frozen=True, kw_only=True):
    """One match to play. The rest of its settings are the game's."""

    id: int
    entrants: tuple[Entrant, Entrant]
    rounds: int
    openings: Openings
    seed: int

    @property
    def names(self) -> tuple[str, str]:
        return self.entrants[0].name, self.entrants[1].name


class Scorer(Protocol):
    """Takes the results of one try at a match, as they come."""

    async def round_played(self, result: RoundResult) -> None: ...

    async def decided(self, summary: MatchSummary) -> None:
        """The bots learn the result only when this has returned."""


class MatchReferee(Protocol):
    async def play(
        self,
        match: ScheduledMatch,
        programs: tuple[Built, Built],
        core: CoreClaim,
        scorer: Scorer,
    ) -> Outputs:
        """Start both programs on `core`, play the match, and call `scorer` from this task.

        A bot's mistake is a fault in a round. An exception is our failure, and is never scored.
        """


class CheckResult(Struct, frozen=True):
    """What a checker has found. The first verdict says whether the program starts."""

    verdicts: list[Verdict]
    needs_newline: bool = False  # It can play only if each message ends with a newline.
    withheld: str = ""  # Why the checker could not judge it, so that its grade waits for staff.
    never_answers: bool = False  # Each of its rounds would only wait for its clock to run out.

    @property
    def starts(self) -> bool:
        """Whether it gets far enough to be given matches."""
        return self.verdicts[0].status is not Status.FAILED and not self.never_answers


class BuiltInLevel(NamedTuple):
    elo: float | None  # Its rating on a ladder. Without one, `level_ratings` measures it.
    nodes: int | None = None  # The usual effort for each turn, if it searches.


class ReplayViewer(NamedTuple):
    """The files that show a replay in a browser.

    The folder has replay.css and replay.js. That script exports `replay(data, view)`, which
    returns `{element, destroy}`. `data` is a `Replay`, and `view.faultIn` may name a round.
    """

    folder: Path
    # A report is one file, so it embeds what replay.js and replay.css import.
    scripts: Sequence[str] = ()  # Each as `GAME/FILE` or `shared/FILE`.
    styles: Sequence[str] = ()  # Files in the folder.


class GameFacts(NamedTuple):
    """What holds for a game whatever its settings are."""

    name: str  # Of its command.
    title: str
    levels: Mapping[str, BuiltInLevel]  # The weakest first.
    has_draws: bool  # Whether a round can be drawn.
    fault_columns: Sequence[str]
    scenarios: Mapping[str, Scenario]  # Of its checker.
    records: Schema  # Its first migration is `gamehall.contest.records.TABLES`.
    viewer: ReplayViewer
    level_lead: float = LEAD  # In Elo. A bot with this lead over a level hardly ever fails it.
    # Evidence is kept under these. Raise one when a change can alter a verdict or a result.
    checker_version: int = 1
    referee_version: int = 1

    @property
    def records_file(self) -> str:
        return f"{self.name}.db"


class CommonMatchSettings(Protocol):
    """The fields that the match settings of every game have."""

    @property
    def rounds(self) -> int: ...
    @property
    def openings(self) -> Openings: ...
    @property
    def seed(self) -> int | None: ...
    @property
    def move_time(self) -> float: ...


class Game(Protocol):
    """A game with its settings.

    It is a `msgspec.Struct` whose fields are the settings, so it can be sent to a cluster.
    """

    @property
    def facts(self) -> GameFacts: ...
    @property
    def match(self) -> CommonMatchSettings: ...
    @property
    def launch(self) -> LaunchSettings: ...

    @property
    def nodes(self) -> int | None:
        """The effort of the levels that search, if it is not their usual one."""

    def require_level(self, level: str) -> str | None:
        """Raise `GamehallError` if it cannot play here. Return what its user should know."""

    def match_seconds(self) -> Mapping[str, float]:
        """Estimates for a dry run, under the keys `instant`, `usual` and `longest`."""

    async def check(
        self,
        program: Built,
        launcher: Launcher,
        slots: Slots,
        on_verdicts: OnVerdicts | None = None,
        *,
        strict: bool = False,
    ) -> CheckResult:
        """Each start of the program takes one of `slots`. With `strict`, a warning is a fault."""

    def open_referee(self, launcher: Launcher) -> AbstractAsyncContextManager[MatchReferee]: ...

    def read_round(self, payload: str) -> RoundResult:
        """What the referee reported of a round, from its stored payload."""

    def replay_round(self, payload: str, own_players: Collection[int]) -> object:
        """The round as JSON data for the viewer, without what the other bots wrote."""


def nodes_of(game: Game, level: str | None) -> int | None:
    """The effort with which a level plays. It is `None` unless the level searches."""
    usual = None if level is None else game.facts.levels[level].nodes
    if usual is None:
        return None
    return game.nodes or usual
