"""What a tournament would be, without building, starting or writing anything."""

import math
from collections.abc import Sequence

from arena.tournament.plan import Plan
from arena.tournament.preparation import (
    TournamentOptions,
    find_anchor,
    find_name,
    make_plan,
    require_same,
)
from arena.tournament.store import peek
from gamehall.cli.output import print_json, print_table
from gamehall.cli.progress import duration_text
from gamehall.launch.cores import default_jobs
from gamehall.launch.requirements import requirements_of
from gamehall.launch.toolchains import unknown_program
from gamehall.ranking.pairing import Schedule
from gamehall.submissions.commands import command_text
from gamehall.submissions.entrants import Entrant
from gamehall.text import counted, printable

_USUAL_SHARE = 0.55  # Of the cells, excluded by the end of a round between searching bots.
_QUICK_MATCH = 0.3  # Seconds, mostly for starting two bots.


def show_dry_run(options: TournamentOptions, entrants: Sequence[Entrant], *, as_json: bool) -> None:
    stored, outcomes = peek(options.out) if options.out else (None, {})
    plan = make_plan(options, entrants, stored, begun=bool(outcomes))
    find_anchor(options.tournament.anchor, entrants)
    redo = {find_name("--redo", name, entrants) for name in options.tournament.redo}
    if stored and outcomes and options.out:
        require_same(stored, plan, outcomes, redo, options.out)
    kept = {key: each for key, each in outcomes.items() if not redo & {*each.players}}
    total, jobs = Schedule.so_far(plan.lineup, kept).expected, options.play.jobs or default_jobs()
    batches = math.ceil((total - len(kept)) / min(jobs, _most_at_once(plan, total)))
    seconds = {case: batches * each for case, each in _match_seconds(plan).items()}
    if limit := plan.limits[1]:
        seconds = {case: limit + each for case, each in _match_seconds(plan).items()}
    if as_json:
        bots = [_facts(entrant) for entrant in entrants]
        counts = {"format": plan.format, "matches": total, "done": len(kept), "jobs": jobs}
        print_json({"bots": bots, **counts, "seconds": seconds})
        return
    print_table(("Bot", "Kind", "Runs as"), [(_label(e), _kind(e), _runs_as(e)) for e in entrants])
    for entrant in entrants:
        if problem := _problem(entrant):
            print(f"\n{entrant.name} would forfeit: {printable(problem)}")
    all_requirements = {entrant.name: requirements_of(entrant) for entrant in entrants}
    for name, requirements in all_requirements.items():
        for remark in requirements.remarks(name, fetch=options.launch.fetch):
            print(f"\n{printable(remark)}")
    if tools := sorted({tool for each in all_requirements.values() for tool in each.toolchains}):
        print(f"\nTo play on this machine, first install: {', '.join(tools)}.")
    done = f", {len(kept):,} of them done" if kept else ""
    amount = counted(total, "match", "matches")
    if plan.format == "adaptive" and not plan.matches:
        amount = "until its --time is up, matches" if limit else f"about {amount}"
    print(
        f"\n{counted(len(entrants), 'bot')}, {plan.format}: {amount}"
        f"{' and more after draws' * (plan.format == 'knockout')} of "
        f"{counted(plan.match.rounds, 'round')}{done}, {jobs} at once."
    )
    for case, words in [
        ("instant", "if the bots answer at once"),
        ("usual", "if they use their free time"),
        ("longest", "at the very most, with every clock run down"),
    ]:
        if case in seconds and batches:
            print(f"  {duration_text(seconds[case]):>9} {words}")


def _most_at_once(plan: Plan, total: int) -> int:
    return len(plan.bots) // 2 if plan.format in ("swiss", "knockout") else total


def _match_seconds(plan: Plan) -> dict[str, float]:
    match = plan.match
    instant = _QUICK_MATCH + match.rounds * 0.005
    if match.no_clock:
        return {"instant": instant}
    turns = (match.size**2 - 2) * match.move_time
    longest_round = turns + 2 * match.bank + match.ack_time
    return {
        "instant": instant,
        "usual": instant + match.rounds * _USUAL_SHARE * turns,
        "longest": 2 * (plan.launch.start_time + match.ack_time) + match.rounds * longest_round,
    }


def _label(entrant: Entrant) -> str:
    is_obvious = entrant.submission in ("", entrant.name, f"{entrant.name}.zip")
    about = [entrant.submission] * (not is_obvious) + ["late"] * entrant.late
    return f"{entrant.name} ({', '.join(about)})" if about else entrant.name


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
