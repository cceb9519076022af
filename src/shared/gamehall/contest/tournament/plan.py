"""Everything that decides a tournament's results, and how two such plans differ.

A plan is stored as JSON, so a field keeps its name, and a new one needs a default.
"""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from gamehall.contest.game import Game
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
    matches: int = 0  # The number of matches that those limits come to, once that is known.
    seeding: tuple[str, ...] = ()
    reads_downloads: bool = False  # If not, the bots are only subfolders and zip files.
    match: dict[str, Any] = {}  # The game's match settings, by field.
    launch: dict[str, Any] = {}  # Those of its launch settings that a result depends on.

    @property
    def time_limit(self) -> float | None:
        return self.limits[1]

    @property
    def names(self) -> list[str]:
        return [bot.name for bot in self.bots]

    @property
    def lineup(self) -> Lineup:
        return Lineup(
            names=self.names,
            seed=self.seed,
            format=self.format,
            stages=self.stages,
            against=self.against,
            joined=self.joined,
            matches=self.matches,
            seeding=self.seeding,
        )

    def settings(self) -> dict[str, object]:
        """Every setting that must stay the same while it is played, by its flag."""
        values = self.match | self.launch
        values |= {"seed": self.seed, "format": self.format, "stages": self.stages or None}
        values["against"] = ", ".join(self.against) or None
        values["seed_from"] = ", ".join(self.seeding) or None
        return {"--" + name.replace("_", "-"): value for name, value in values.items()}


def settings_for_plan(game: Game) -> tuple[dict[str, Any], dict[str, Any]]:
    """A plan's `match` and `launch`. The seed has a field of its own."""
    match = msgspec.to_builtins(game.match) | {"seed": None}
    return match, game.launch.limits


def parse_plan(game: Game, text: str) -> Plan:
    """A setting that is newer than the stored plan takes its default. Raises `DecodeError`."""
    plan = msgspec.json.decode(text, type=Plan)
    match = msgspec.convert(plan.match, type(game.match))
    launch = msgspec.convert(plan.launch, type(game.launch))
    return msgspec.structs.replace(plan, match=msgspec.to_builtins(match), launch=launch.limits)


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
    if isinstance(value, float):
        return f"{value:g}"
    return "unset" if value is None else str(value)
