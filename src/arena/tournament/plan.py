"""Everything that decides a tournament's results, and how two such plans differ.

A plan is stored as JSON, so a field keeps its name, and a new one needs a default.
"""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from arena.settings import BotLaunchSettings, MatchSettings
from gamehall.ranking.pairing import Format, Lineup


class Registration(Struct, frozen=True, kw_only=True):
    name: str
    submission: str = ""  # The name of its folder or zip file.
    digest: str = ""  # Of its files.
    run: tuple[str, ...] = ()
    level: str | None = None
    nodes: int | None = None  # Of a built-in bot that searches.

    @property
    def program(self) -> tuple[object, ...]:
        """All that its play depends on."""
        return self.digest, self.run, self.level, self.nodes


class Plan(Struct, frozen=True, kw_only=True):
    bots: tuple[Registration, ...]
    seed: int
    format: Format = "round-robin"
    stages: int = 0  # Of a Swiss tournament.
    against: tuple[str, ...] = ()  # Whom the others meet in a gauntlet.
    joined: tuple[str, ...] = ()  # Those who came after the start, in that order.
    limits: tuple[int | None, float | None] = (None, None)  # --matches and --time.
    matches: int = 0  # To which they lead, once that is decided.
    seeding: tuple[str, ...] = ()
    reads_downloads: bool = False  # Release 1 took only subfolders and zip files, as they were.
    match: MatchSettings = MatchSettings()
    launch: BotLaunchSettings = BotLaunchSettings()

    @property
    def names(self) -> list[str]:
        return [bot.name for bot in self.bots]

    @property
    def lineup(self) -> Lineup:
        return Lineup(
            *(self.names, self.seed, self.format, self.stages, self.against, self.joined),
            *(self.matches, self.seeding),
        )

    def settings(self) -> dict[str, object]:
        """By flag."""
        values = msgspec.structs.asdict(self.match)
        values |= self.launch.limits
        values |= {"seed": self.seed, "format": self.format, "stages": self.stages or None}
        values["against"] = ", ".join(self.against) or None
        values["seed_from"] = ", ".join(self.seeding) or None
        return {"--" + name.replace("_", "-"): value for name, value in values.items()}


def changed_bots(old: Plan, new: Plan) -> list[str]:
    before = {bot.name: bot.program for bot in old.bots}
    return [bot.name for bot in new.bots if before.get(bot.name, bot.program) != bot.program]


def other_changes(old: Plan, new: Plan) -> Iterator[str]:
    yield from (f"{name} is gone" for name in old.names if name not in new.names)
    now = new.settings()
    for flag, value in old.settings().items():
        if now[flag] != value:
            yield f"{flag} was {shown(value)} and is now {shown(now[flag])}"


def shown(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "unset" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
