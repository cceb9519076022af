"""From the command line to a plan, and from a stored plan to going on with it."""

import difflib
import math
import secrets
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from gamehall.contest.game import Game, nodes_of
from gamehall.contest.settings import TournamentSettings
from gamehall.contest.tournament.plan import (
    Plan,
    Registration,
    changed_bots,
    other_changes,
    settings_for_plan,
)
from gamehall.contest.tournament.store import peek_plan
from gamehall.errors import GamehallError
from gamehall.ranking.pairing import Schedule, default_stages, most_stages
from gamehall.ranking.scores import MatchScore
from gamehall.ranking.standings import Anchor
from gamehall.submissions.classes import Found, find_entrants
from gamehall.submissions.entrants import Entrant, built_in, clean_name
from gamehall.text import printable

_OPEN_FORMATS = ("round-robin", "gauntlet", "adaptive")  # No result takes another's match away.
MAX_BOTS = 1000  # A round robin of these has half a million matches.


@dataclass(frozen=True, kw_only=True)
class TournamentOptions:
    game: Game
    bots: Path
    out: Path | None
    levels: Sequence[str] = ()  # The built-in bots that take part.
    tournament: TournamentSettings
    jobs: int | None = None
    earlier_order: Sequence[str] = ()  # The names that seed a knockout, the best first.
    download: Path | None = None  # What `bots` was unpacked from.


def gather_field(options: TournamentOptions) -> Found:
    """Everybody who plays, each under a name of its own, and remarks for the organiser."""
    entrants, remarks = _submitted(options)
    for level in dict.fromkeys(options.levels):
        entrants.append(built_in(level))
        if notice := options.game.require_level(level):
            remarks.append(notice)
    names = {entrant.name for entrant in entrants}
    for name in options.earlier_order:
        if name not in names:
            raise click.UsageError(
                f"--seed-from ranks {printable(name)}, who is not among these bots."
            )
    if options.tournament.top:
        entrants = [each for each in entrants if each.name in options.earlier_order]
    has_namesakes = len({entrant.name for entrant in entrants}) < len(entrants)
    if has_namesakes or not 2 <= len(entrants) <= MAX_BOTS:
        raise GamehallError(
            f"A tournament needs 2 to {MAX_BOTS:,} bots with different names, and there are "
            f"{len(entrants):,}. --with LEVEL adds a built-in bot."
        )
    if options.game.match.rounds % 2:
        remarks.append("With an odd number of --rounds, player 1 moves first once more.")
    return Found(entrants, remarks)


def _submitted(options: TournamentOptions) -> Found:
    out = options.out
    if out is not None and out.resolve() == options.bots.resolve():
        raise click.UsageError("--out must be another folder than the bots'.")
    stored = peek_plan(options.game, out) if out else None
    is_old = stored is not None and not stored.reads_downloads
    found, remarks = find_entrants(options.bots, skip=[out] if out else [], as_release_1=is_old)
    earlier_names = {}
    if stored is not None:
        earlier_names = {bot.submission: bot.name for bot in stored.bots if bot.submission}
    entrants = []
    for entrant in found:
        if out and any(out.resolve().is_relative_to(source) for source, _ in entrant.parts):
            raise click.UsageError(f"--out lies inside the submission of {entrant.name}.")
        # A resubmission stays the entrant that it was, whatever it now calls itself.
        name = earlier_names.get(entrant.submission, entrant.name)
        if name in options.levels:
            name += " (submitted)"
        entrants.append(entrant.renamed(name))
    return Found(entrants, remarks)


def make_plan(
    options: TournamentOptions,
    entrants: Sequence[Entrant],
    stored: Plan | None,
    *,
    begun: bool = True,
) -> Plan:
    """`stored` is the plan of an earlier run, and `begun` says whether that has any result."""
    settings, game = options.tournament, options.game
    _require_fitting_flags(settings, len(entrants))
    names = [entrant.name for entrant in entrants]
    limits = (settings.matches, settings.time)
    matches = settings.matches or 0
    joined: list[str] = []
    against = settings.against
    if stored is not None and begun:
        newcomers = [name for name in names if name not in stored.names]
        if settings.format in _OPEN_FORMATS:
            joined = [*stored.joined, *newcomers]
        if joined and not against:
            against = stored.against
        if stored.limits == limits:
            share_of_one_bot = math.ceil(2 * stored.matches / len(stored.bots))
            matches = stored.matches + len(newcomers) * share_of_one_bot

    seed = game.match.seed
    if seed is None:
        seed = secrets.randbits(32) if stored is None else stored.seed
    stages = 0
    if settings.format == "swiss":
        stages = settings.stages or default_stages(len(entrants))
    match, launch = settings_for_plan(game)
    return Plan(
        bots=tuple(_registration(game, entrant) for entrant in entrants),
        seed=seed,
        format=settings.format,
        stages=stages,
        against=_panel(against, entrants) if settings.format == "gauntlet" else (),
        joined=tuple(name for name in joined if name in names),
        limits=limits,
        matches=matches,
        seeding=tuple(name for name in options.earlier_order if name in names),
        reads_downloads=stored is None or stored.reads_downloads,
        match=match,
        launch=launch,
    )


def _require_fitting_flags(settings: TournamentSettings, bots: int) -> None:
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
    if settings.matches and 2 * settings.matches < bots:
        raise click.UsageError(
            f"With --matches {settings.matches}, some bots would not play at all."
        )
    if settings.stages and settings.stages > most_stages(bots):
        raise click.UsageError(f"{bots} bots have all met after --stages {most_stages(bots)}.")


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
                "its records? Restore a backup, or start anew with another --out."
            )


def _registration(game: Game, entrant: Entrant) -> Registration:
    recipe, level = entrant.recipe, entrant.level
    return Registration(
        name=entrant.name,
        submission=entrant.submission,
        digest=entrant.digest,
        run=() if recipe.language else recipe.run,  # A newer Gamehall may choose other flags.
        level=level,
        nodes=nodes_of(game, level),
    )


def _panel(against: Sequence[str], entrants: Sequence[Entrant]) -> tuple[str, ...]:
    named = [find_name("--against", name, entrants) for name in against]
    levels = [entrant.name for entrant in entrants if entrant.level]
    panel = tuple(dict.fromkeys(named or levels or [entrants[0].name]))
    if len(panel) == len(entrants):
        raise click.UsageError("--against names every bot, so nobody is left to meet them.")
    return panel
