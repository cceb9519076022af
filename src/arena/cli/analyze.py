"""`arena analyze`"""

from collections.abc import Iterator
from typing import Annotated

import click
from click.core import ParameterSource
from msgspec import Struct

from arena.analysis import wording
from arena.analysis.review import Judge, chance_of, make_judge, review_round
from arena.analysis.stored import BestTurn, RoundAnalysis, store_analysis
from arena.bots.budget import Budget
from arena.bots.levels import fallback_notice
from arena.match.results import MatchRecord, RoundRecord
from arena.records import matches as records
from arena.rules.position import Position
from arena.settings import DEFAULT_DB, Size
from gamehall.cli.options import json_option, settings_options
from gamehall.cli.output import print_json, print_table
from gamehall.cli.records import db_option
from gamehall.errors import GamehallError
from gamehall.settings import Count, PositiveSeconds, about

DEFAULT_THINK = 1.0


class AnalyzeSettings(Struct, frozen=True, kw_only=True):
    size: Annotated[Size | None, about("Analyse the start of a board this large, not a match.")] = (
        None
    )
    think: Annotated[
        PositiveSeconds | None, about(f"Time for each position; {DEFAULT_THINK:g} by default.")
    ] = None
    nodes: Annotated[
        Count | None, about("Positions to search instead: the same result on every machine.")
    ] = None
    round: Annotated[Count | None, about("Only this round.")] = None
    no_store: Annotated[bool, about("Leave the records as they are.")] = False


@click.command()
@click.argument("match_id", metavar="[MATCH]", type=int, required=False)
@settings_options("settings", AnalyzeSettings)
@db_option(DEFAULT_DB)
@json_option
def command(match_id: int | None, settings: AnalyzeSettings, db: str, as_json: bool) -> None:
    """Go through the stored match number MATCH, or with --size analyse the start position.

    A match's analysis is stored with it, and the replay page draws it as a graph.
    """
    size_source = click.get_current_context().get_parameter_source("size")
    if match_id is not None and size_source is ParameterSource.COMMANDLINE:
        raise click.UsageError("A stored match has its own size. Give MATCH or --size, not both.")
    if match_id is not None:
        _analyse_match(match_id, settings, db, as_json)
    elif settings.size is not None:
        _analyse_start(settings.size, settings, as_json)
    else:
        raise click.UsageError("Give a MATCH from `arena history`, or --size for a start position.")


def _judge(size: int, settings: AnalyzeSettings) -> Judge:
    if notice := fallback_notice(size):
        click.echo(notice, err=True)
    think = settings.think or (None if settings.nodes else DEFAULT_THINK)
    return make_judge(size, Budget.within(think, settings.nodes))


def _analyse_start(size: int, settings: AnalyzeSettings, as_json: bool) -> None:
    evaluation = _judge(size, settings)(Position.start(size))
    if not as_json:
        click.echo(wording.start_text(size, evaluation))
        return
    result, turns = evaluation.proof or (None, None)
    print_json(
        {
            "size": size,
            "result": result,
            "turns": turns,
            "best": BestTurn(*evaluation.best),
            "evaluation": round(chance_of(evaluation), 3),
            "nodes": evaluation.nodes,
        }
    )


def _analyse_match(match_id: int, settings: AnalyzeSettings, db: str, as_json: bool) -> None:
    with records.open_records(db) as connection:
        match = records.require_match(connection, match_id)
    if next(_rounds(db, match_id, settings.round), None) is None:
        missing = f"round {settings.round}" if settings.round else "finished round"
        raise GamehallError(f"Match {match_id} has no {missing} to analyse.")
    judge = _judge(match.settings.size, settings)
    if not as_json:
        click.echo(wording.match_heading(match))
    for record in _rounds(db, match_id, settings.round):
        analysis = review_round(record, match.settings.size, judge)
        try:
            if not settings.no_store:
                store_analysis(db, match_id, record.number, analysis)
        finally:  # What could not be stored is still worth showing.
            if as_json:
                print_json({"match": match_id, "round": record.number, "turns": analysis.turns})
            else:
                _print_round(match, record, analysis)


def _rounds(db: str, match_id: int, only: int | None) -> Iterator[RoundRecord]:
    """Opened anew for each, since storing its analysis changes the file."""
    first = only or 1
    while True:
        with records.open_records(db) as connection:
            found = list(records.rounds_of(connection, match_id, first=first, limit=1))
        if not found or only not in (None, found[0].number):
            return
        yield found[0]
        first = found[0].number + 1


def _print_round(match: MatchRecord, record: RoundRecord, analysis: RoundAnalysis) -> None:
    click.echo(f"\n{wording.round_heading(record)}")
    print_table(wording.TURN_COLUMNS, wording.turn_rows(record, analysis))
    board = wording.turning_point(record, match.settings.size, analysis)
    click.echo(f"\n{board}\n" if board else "", nl=False)
