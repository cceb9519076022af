"""What a tournament would be, without building, starting or writing anything."""

import math
from collections.abc import Sequence

from gamehall.cli.output import print_json, print_table
from gamehall.contest.tournament.plan import Plan
from gamehall.contest.tournament.preparation import (
    TournamentOptions,
    find_anchor,
    find_name,
    make_plan,
    require_same,
)
from gamehall.contest.tournament.store import peek_outcomes, peek_plan
from gamehall.launch.cores import default_jobs
from gamehall.launch.requirements import requirements_of
from gamehall.launch.toolchains import unknown_program
from gamehall.progress import duration_text
from gamehall.ranking.pairing import Schedule
from gamehall.submissions.commands import command_text
from gamehall.submissions.entrants import Entrant
from gamehall.text import counted, printable

_CASES = {
    "instant": "if the bots answer at once",
    "usual": "if they use their free time",
    "longest": "at the very most, with every clock run down",
}


def show_dry_run(options: TournamentOptions, entrants: Sequence[Entrant], *, as_json: bool) -> None:
    plan, done, total = _planned(options, entrants)
    jobs = options.jobs or default_jobs()
    batches = math.ceil((total - done) / min(jobs, _most_at_once(plan, total)))
    seconds = {}
    for case, one_match in options.game.match_seconds().items():
        seconds[case] = plan.time_limit + one_match if plan.time_limit else batches * one_match
    if as_json:
        bots = [_facts(entrant) for entrant in entrants]
        counts = {"format": plan.format, "matches": total, "done": done, "jobs": jobs}
        print_json({"bots": bots, **counts, "seconds": seconds})
        return
    _print_bots(entrants, fetch=options.game.launch.fetch)
    already = f", {done:,} of them done" if done else ""
    print(
        f"\n{counted(len(entrants), 'bot')}, {plan.format}: {_amount(plan, total)} of "
        f"{counted(options.game.match.rounds, 'round')}{already}, {jobs} at once."
    )
    if batches:
        for case, duration in seconds.items():
            print(f"  {duration_text(duration):>9} {_CASES[case]}")


def _planned(options: TournamentOptions, entrants: Sequence[Entrant]) -> tuple[Plan, int, int]:
    """The plan, the number of matches that are done, and their number in all."""
    stored, outcomes = None, {}
    if options.out is not None:
        stored = peek_plan(options.game, options.out)
        outcomes = peek_outcomes(options.game, options.out)
    plan = make_plan(options, entrants, stored, begun=bool(outcomes))
    find_anchor(options.tournament.anchor, entrants)  # To refuse a wrong one.
    redo = {find_name("--redo", name, entrants) for name in options.tournament.redo}
    if stored and outcomes and options.out:
        require_same(stored, plan, outcomes, redo, options.out)
    kept = {key: each for key, each in outcomes.items() if redo.isdisjoint(each.players)}
    return plan, len(kept), Schedule.so_far(plan.lineup, kept).expected


def _print_bots(entrants: Sequence[Entrant], *, fetch: bool) -> None:
    rows = [(_label(each), _kind(each), _runs_as(each)) for each in entrants]
    print_table(("Bot", "Kind", "Runs as"), rows)
    for entrant in entrants:
        if problem := _problem(entrant):
            print(f"\n{entrant.name} would forfeit: {printable(problem)}")
    missing_tools: set[str] = set()
    for entrant in entrants:
        requirements = requirements_of(entrant)
        missing_tools.update(requirements.toolchains)
        for remark in requirements.remarks(entrant.name, fetch=fetch):
            print(f"\n{printable(remark)}")
    if missing_tools:
        print(f"\nTo play on this machine, first install: {', '.join(sorted(missing_tools))}.")


def _amount(plan: Plan, total: int) -> str:
    matches = counted(total, "match", "matches")
    if plan.format == "knockout":
        return f"{matches} and more after draws"
    if plan.format == "adaptive" and not plan.matches:
        return "until its --time is up, matches" if plan.time_limit else f"about {matches}"
    return matches


def _most_at_once(plan: Plan, total: int) -> int:
    return len(plan.bots) // 2 if plan.format in ("swiss", "knockout") else total


def _label(entrant: Entrant) -> str:
    notes = []
    if entrant.submission not in ("", entrant.name, f"{entrant.name}.zip"):
        notes.append(entrant.submission)
    if entrant.late:
        notes.append("late")
    return f"{entrant.name} ({', '.join(notes)})" if notes else entrant.name


def _problem(entrant: Entrant) -> str | None:
    return entrant.problem or unknown_program(entrant)


def _facts(entrant: Entrant) -> dict[str, object]:
    recipe = entrant.recipe
    return {
        "name": entrant.name,
        "submission": entrant.submission,
        "id": entrant.id,
        "late": entrant.late,
        "problem": _problem(entrant),
        **requirements_of(entrant)._asdict(),
        "kind": _kind(entrant),
        "build": command_text(recipe.build),
        "run": command_text(recipe.run),
    }


def _kind(entrant: Entrant) -> str:
    if entrant.level or entrant.problem:
        return "built-in" if entrant.level else "unusable"
    return entrant.recipe.language or "own command"


def _runs_as(entrant: Entrant) -> str:
    commands = filter(None, (entrant.recipe.build, entrant.recipe.run))
    return "; ".join(printable(command_text(command), 60) for command in commands)
