"""From the command line to a plan, and from a stored plan to going on with it."""

import difflib
import math
import re
import secrets
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import click
import msgspec

from arena.bots.levels import Level, fallback_notice, require_level
from arena.settings import BotLaunchSettings, MatchSettings
from arena.tournament.built_in import NODES
from arena.tournament.plan import Plan, Registration, changed_bots, other_changes
from arena.tournament.settings import PlaySettings, TournamentSettings
from arena.tournament.store import peek_plan
from gamehall.cli.sources import read_file
from gamehall.errors import GamehallError
from gamehall.ranking.pairing import Schedule, default_stages, most_stages
from gamehall.ranking.scores import MatchScore
from gamehall.ranking.standings import Anchor
from gamehall.submissions.classes import Found, find_entrants
from gamehall.submissions.entrants import Entrant, built_in, clean_name
from gamehall.tables import read_sheet, records_of
from gamehall.text import printable

_OPEN_FORMATS = ("round-robin", "gauntlet", "adaptive")  # No result takes another's match away.
MAX_BOTS = 1000  # A round robin of these has half a million matches.


@dataclass(frozen=True)
class TournamentOptions:
    bots: Path
    out: Path | None
    levels: Sequence[Level]
    tournament: TournamentSettings
    match: MatchSettings
    launch: BotLaunchSettings
    play: PlaySettings
    download: Path | None = None  # What `bots` was unpacked from.

    @cached_property
    def earlier_order(self) -> list[str]:
        return _earlier_order(self.tournament)


def gather_field(options: TournamentOptions) -> Found:
    if options.out is not None and options.out.resolve() == options.bots.resolve():
        raise click.UsageError("--out must be another folder than the bots'.")
    stored = peek_plan(options.out) if options.out else None
    is_old = stored is not None and not stored.reads_downloads
    found, remarks = find_entrants(
        options.bots, skip=[options.out] if options.out else [], as_release_1=is_old
    )
    for entrant in found:
        if options.out and any(options.out.resolve().is_relative_to(p) for p, _ in entrant.parts):
            raise click.UsageError(f"--out lies inside the submission of {entrant.name}.")
    earlier = {bot.submission: bot.name for bot in stored.bots if bot.submission} if stored else {}
    # A resubmission stays the entrant that it was, whatever it now calls itself.
    found = [each.renamed(earlier.get(each.submission, each.name)) for each in found]
    found = [e.renamed(f"{e.name} (submitted)") if e.name in options.levels else e for e in found]
    for level in dict.fromkeys(options.levels):
        require_level(level)
        found.append(built_in(level))
    if order := options.earlier_order:
        names = {entrant.name for entrant in found}
        if missing := [name for name in order if name not in names]:
            stranger = printable(missing[0])
            raise click.UsageError(f"--seed-from ranks {stranger}, who is not among these bots.")
        found = [each for each in found if each.name in order or not options.tournament.top]
    if not 2 <= len({entrant.name for entrant in found}) == len(found) <= MAX_BOTS:
        raise GamehallError(
            f"A tournament needs 2 to {MAX_BOTS:,} bots with different names, and there are "
            f"{len(found):,}. --with LEVEL adds a built-in bot."
        )
    if "strong" in options.levels and (notice := fallback_notice(options.match.size)):
        remarks.append(notice)
    if options.match.rounds % 2:
        remarks.append("With an odd number of --rounds, player 1 moves first once more.")
    return Found(found, remarks)


def make_plan(
    options: TournamentOptions,
    entrants: Sequence[Entrant],
    stored: Plan | None,
    *,
    begun: bool = True,
) -> Plan:
    settings, seed = options.tournament, options.match.seed
    for flag, given, needs in [
        ("--stages", settings.stages, "swiss"),
        ("--against", settings.against, "gauntlet"),
        ("--matches", settings.matches, "adaptive"),
        ("--time", settings.time, "adaptive"),
        ("--seed-from", settings.seed_from, "knockout"),
    ]:
        if given and settings.format != needs:
            raise click.UsageError(f"{flag} goes with --format {needs}.")
    if settings.matches and settings.time:
        raise click.UsageError("Give --matches or --time, and not both.")
    if 2 * (settings.matches or MAX_BOTS) < len(entrants):
        raise click.UsageError(
            f"With --matches {settings.matches}, some bots would not play at all."
        )
    if (settings.stages or 0) > (most := most_stages(len(entrants))):
        raise click.UsageError(f"{len(entrants)} bots have all met after --stages {most}.")
    names = [entrant.name for entrant in entrants]
    can_join = stored is not None and settings.format in _OPEN_FORMATS
    newcomers = [name for name in names if stored and name not in stored.names]
    joined = [*stored.joined, *newcomers] if stored and can_join and begun else []
    against = settings.against or (stored.against if stored and joined else ())
    limits, matches = (settings.matches, settings.time), settings.matches or 0
    if stored and begun and stored.limits == limits:  # A newcomer adds its share.
        matches = stored.matches + len(newcomers) * math.ceil(2 * stored.matches / len(stored.bots))
    return Plan(
        limits=limits,
        matches=matches,
        seeding=tuple(name for name in options.earlier_order if name in names),
        joined=tuple(name for name in joined if name in names),
        reads_downloads=stored is None or stored.reads_downloads,
        bots=tuple(_registration(entrant, options.play.nodes) for entrant in entrants),
        seed=seed if seed is not None else stored.seed if stored else secrets.randbits(32),
        format=settings.format,
        stages=settings.stages or default_stages(len(entrants)) * (settings.format == "swiss"),
        against=_panel(against, entrants) if settings.format == "gauntlet" else (),
        match=msgspec.structs.replace(options.match, seed=None),
        launch=options.launch,
    )


def find_anchor(text: str | None, entrants: Sequence[Entrant]) -> Anchor | None:
    if text is None:
        return None
    name, elo = text, 0.0
    if "=" in text and clean_name(text) not in {entrant.name for entrant in entrants}:
        name, _, number = text.rpartition("=")
        try:
            elo = float(number)
        except ValueError:
            elo = math.nan
    if not abs(elo) <= 1e6:
        raise click.UsageError("--anchor takes NAME or NAME=ELO, such as greedy=1000.")
    return Anchor(find_name("--anchor", name, entrants), elo)


def find_name(flag: str, text: str, entrants: Sequence[Entrant]) -> str:
    names = [entrant.name for entrant in entrants]
    if (name := clean_name(text)) in names:
        return name
    close = difflib.get_close_matches(name, names, n=1)
    cure = f"Did you mean '{close[0]}'?" if close else "--dry-run lists them; --with adds a level."
    raise click.UsageError(f"{flag}: there is no bot '{printable(text)}'. {cure}")


def require_same(
    stored: Plan, plan: Plan, outcomes: Mapping[int, MatchScore], redo: Collection[str], out: Path
) -> None:
    """Results of different bots or settings must never end up in one table."""
    can_redo = stored.format in _OPEN_FORMATS
    if redo and not can_redo:
        raise GamehallError(
            f"In a {stored.format} tournament the pairings follow from the results, so --redo "
            "cannot replay one bot's matches. Start anew with another --out."
        )
    changed = [name for name in changed_bots(stored, plan) if name not in redo]
    others = list(other_changes(stored, plan))
    new = [f"{name} is new" for name in plan.names if name not in stored.names]
    if changed or others or (new and not can_redo):
        lines = [f"{name} has changed" for name in changed] + new + others
        cure = "To go on, undo that; to start anew, choose another --out."
        if can_redo and not others:
            flags = " ".join(f"--redo {shlex.quote(name)}" for name in changed)
            cure = f"To replay those matches, add {flags}. To start anew, choose another --out."
        listing = "".join(f"\n  {line}" for line in lines)
        raise GamehallError(f"Since the tournament in {out} began:{listing}\n{cure}")
    scheduled = {
        each.id: each.players for each in Schedule.so_far(stored.lineup, outcomes).pairings
    }
    for key, outcome in outcomes.items():
        if scheduled.get(key) != outcome.players:
            raise GamehallError(
                f"Match {key} in {out} is not one of this tournament's. Did a server write to "
                "its arena.db? Restore a backup, or start anew with another --out."
            )


def _earlier_order(settings: TournamentSettings) -> list[str]:
    """The names in the standings that seed a knockout, the best first."""
    if settings.seed_from is None:
        if settings.top:
            raise click.UsageError("--top goes with --seed-from.")
        return []

    def parse(data: bytes) -> list[str]:
        sheet = read_sheet(data, lambda titles: {"rank", "name"} <= {*titles}, "'rank' and 'name'")
        ranks: dict[str, int] = {}
        for line, row in records_of(sheet):
            # A name that begins like a formula has been given a ' before it.
            name = re.sub(r"^'(?=[-=+@])", "", clean_name(row.get("name", "")))
            rank = re.fullmatch(r"(\d{1,9})([.,]0*)?", row.get("rank", ""))
            if not (name and rank) or name in ranks:
                raise ValueError(f"line {line} needs a whole number as its rank, and a new name.")
            ranks[name] = int(rank[1])
        if not ranks:
            raise ValueError("it ranks nobody.")
        return sorted(ranks, key=ranks.__getitem__)[: settings.top]

    path = Path(settings.seed_from)
    return read_file("--seed-from", str(path / "standings.csv" if path.is_dir() else path), parse)


def _registration(entrant: Entrant, nodes: int | None) -> Registration:
    recipe, level = entrant.recipe, entrant.level
    return Registration(
        name=entrant.name,
        submission=entrant.submission,
        digest=entrant.digest,
        run=() if recipe.language else recipe.run,  # A newer Gamehall may choose other flags.
        level=level,
        nodes=nodes or NODES[level] if level in NODES else None,
    )


def _panel(against: Sequence[str], entrants: Sequence[Entrant]) -> tuple[str, ...]:
    named = [find_name("--against", name, entrants) for name in against]
    levels = [entrant.name for entrant in entrants if entrant.level]
    panel = tuple(dict.fromkeys(named or levels or [entrants[0].name]))
    if len(panel) == len(entrants):
        raise click.UsageError("--against names every bot, so nobody is left to meet them.")
    return panel
