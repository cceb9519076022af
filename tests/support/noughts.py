"""Noughts and crosses: a second game for `gamehall.contest`, whose rounds can be drawn.

A bot connects, reads a line with the nine cells (`x` its own, `o` the other's, `.` free), and
answers with the number of a free cell. Nothing here comes from `arena`.
"""

import contextlib
import json
import random
import time
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import click
import msgspec
import trio

from gamehall.check.scoresheet import NotObserved, Scenario, Scoresheet
from gamehall.check.verdicts import Finding
from gamehall.cli.duels import run_duel, sequential_test
from gamehall.cli.grade_options import GradeSettings
from gamehall.cli.grading import run_grading
from gamehall.cli.options import settings_options
from gamehall.cli.tournaments import run_tournament
from gamehall.contest import records
from gamehall.contest.game import BuiltInLevel, CheckResult, GameFacts, ReplayViewer
from gamehall.contest.results import NOT_BUILT, NOT_STARTED, MatchSummary, RoundFault, RoundResult
from gamehall.contest.settings import (
    ClusterSettings,
    GradingPlaySettings,
    LiveSettings,
    TournamentSettings,
)
from gamehall.course.materials import Materials
from gamehall.course.plugin import Plugin
from gamehall.grading.bot_exercise import BotExercise
from gamehall.launch.meeting import meet
from gamehall.launch.settings import LaunchSettings
from gamehall.logs import logging_to_stderr
from gamehall.settings import LogSettings, about
from gamehall.storage.files import Schema

VIEWER = Path(__file__).parents[1] / "fixtures" / "noughts_viewer"
LINES = ["012", "345", "678", "036", "147", "258", "048", "246"]
BOT = """
import functools, os, socket
LINES = {lines}
def has_won(board, mark): return any(all(board[int(c)] == mark for c in line) for line in LINES)
def after(board, cell): return (board[:cell] + "x" + board[cell + 1:]).translate(SWAP)
def free(board): return [cell for cell in range(9) if board[cell] == "."]
SWAP = str.maketrans("xo", "ox")
@functools.cache
def value(board):
    if has_won(board, "o"): return -1
    return max((-value(after(board, cell)) for cell in free(board)), default=0)
def best(board): return min(free(board), key=lambda cell: value(after(board, cell)))
server = socket.create_connection(("localhost", int(os.environ["NOUGHTS_PORT"])))
for line in server.makefile():
    board = line.strip()
    server.send(b"%d" % ({choice}))
"""


def bot(choice):
    """The source of a bot that answers with the Python expression `choice`."""
    return BOT.format(lines=LINES, choice=choice)


class NoughtsSettings(msgspec.Struct, frozen=True):
    rounds: Annotated[int, about("Rounds in a match.")] = 2
    openings: Annotated[Literal["fixed", "random"], about("The first cell.")] = "random"
    seed: Annotated[int | None, about("For the openings.")] = 1
    move_time: Annotated[float, about("Seconds for a turn.")] = 60.0


class NoughtsLaunchSettings(LaunchSettings, frozen=True, kw_only=True):
    variable_prefix: ClassVar[str] = "NOUGHTS"
    usual_port: ClassVar[int] = 9000
    port: Annotated[int, about("0 for any.")] = 0


class Noughts(msgspec.Struct, frozen=True):
    facts: ClassVar[GameFacts] = GameFacts(
        name="noughts",
        title="Noughts and crosses",
        levels={"random": BuiltInLevel(elo=0)},
        has_draws=True,
        fault_columns=(NOT_BUILT, NOT_STARTED, "illegal"),
        scenarios={"starts": Scenario("It starts"), "legal": Scenario("It is legal", "", "starts")},
        records=Schema("noughts and crosses", "N", (records.TABLES,)),
        viewer=ReplayViewer(VIEWER),
    )
    match: NoughtsSettings
    launch: NoughtsLaunchSettings
    nodes: int | None = None

    def require_level(self, level):
        return None

    def match_seconds(self):
        return {"instant": 0.1}

    async def check(self, program, launcher, slots, on_verdicts=None):
        sheet = Scoresheet(self.facts.scenarios, on_verdicts=on_verdicts)
        async with slots, _seated(launcher, program, self.match, seed=0) as ask:
            if ask is None:
                happened = program.problem or "It did not connect."
                sheet.failed("starts", Finding(expected="a bot", happened=happened, cause=""))
            else:
                sheet.passed("starts")
                if (answer := await ask("xo.......")) in range(2, 9):
                    sheet.passed("legal")
                else:
                    sheet.failed(
                        "legal", Finding(expected="2 to 8", happened=f"{answer}", cause="")
                    )
        return CheckResult(sheet.verdicts(NotObserved("never")))

    def open_referee(self, launcher):
        return contextlib.nullcontext(_Referee(self.match, launcher))

    def read_round(self, payload):
        data = json.loads(payload)
        return RoundResult(
            number=data["number"],
            winner=data["winner"],
            drawn=data["winner"] is None and not data["faults"],
            faults=tuple(
                RoundFault(player=player, kind=column, column=column, detail="", hint="")
                for player, column in data["faults"]
            ),
            turns=data["cells"],
            payload=payload,
        )

    def replay_round(self, payload, own_players):
        return json.loads(payload)


@contextlib.asynccontextmanager
async def _seated(launcher, program, settings, seed, cores=frozenset()):
    """A function from a board to the program's answer, or `None` if it does not start."""
    dice = random.Random(seed)

    async def ask_level(board):
        return dice.choice([cell for cell in range(9) if board[cell] == "."])

    async def ask_bot(board):
        started.connection.send(f"{board}\n".encode())
        with trio.move_on_after(settings.move_time):
            answer = await started.connection.read()
            return int(answer) if answer.isdigit() else None

    if program.entrant.level:
        yield ask_level
        return
    async with meet(launcher, program, cores=cores) as started:
        if started.connection is not None:
            await started.arrivals.end()
        yield started.connection and ask_bot


class _Referee:
    def __init__(self, settings, launcher):
        self._settings, self._launcher = settings, launcher

    async def play(self, match, programs, core, scorer):
        began, score, asks = time.time(), {1: 0, 2: 0, None: 0}, {}
        await core.vacated()
        async with contextlib.AsyncExitStack() as stack:
            for player, program in enumerate(programs, start=1):
                seat = _seated(self._launcher, program, self._settings, match.seed, core.cores)
                asks[player] = await stack.enter_async_context(seat)
            for number in range(1, match.rounds + 1):
                data = await _play_round(asks, number, first_cell=match.seed % 9)
                score[data["winner"]] += 1
                await scorer.round_played(Noughts.read_round(None, json.dumps(data)))
            summary = MatchSummary(
                id=match.id,
                players=match.names,
                settings=self._settings,
                started=began,
                ended=time.time(),
                status="finished",
                score=(score[1], score[2]),
                winner=None if score[1] == score[2] else max((1, 2), key=score.get),
            )
            await scorer.decided(summary)
        return "", ""


async def _play_round(asks, number, first_cell):
    def ended(winner, faults=()):
        return {"number": number, "cells": cells, "winner": winner, "faults": faults}

    mover, cells = 2 - number % 2, []
    if absent := [player for player, ask in asks.items() if ask is None]:
        winner = 3 - absent[0] if len(absent) == 1 else None
        return ended(winner, [(player, NOT_STARTED) for player in absent])
    owners = [0] * 9
    while len(cells) < 9:
        board = "".join("." if not owner else "x" if owner == mover else "o" for owner in owners)
        cell = await asks[mover](board) if cells else first_cell
        if cell not in range(9) or owners[cell]:
            return ended(3 - mover, [(mover, "illegal")])
        cells.append(cell)
        owners[cell] = mover
        if any(all(owners[int(each)] == mover for each in line) for line in LINES):
            return ended(mover)
        mover = 3 - mover
    return ended(None)


def noughts_exercise(match, launch, play):
    return BotExercise(
        game=Noughts(match, msgspec.structs.replace(launch, graded=True)),
        play=play,
        titles=("Noughts",),
        keyword="NOUGHTS_PORT",
        starters=VIEWER,
        points={"protocol": 50, "random": 30, "class": 20},
    )


PLUGIN = Plugin(
    make_exercise=noughts_exercise,
    settings=(NoughtsSettings, NoughtsLaunchSettings, GradingPlaySettings),
    usual=(),
    without=(),
    materials=lambda exercise: Materials("# Noughts and crosses", kits={}),
)


@click.group()
@click.pass_context
def main(context):
    context.with_resource(logging_to_stderr(LogSettings()))


@main.command()
@click.argument("bots", type=Path)
@click.argument("out", type=Path)
@settings_options("launch", NoughtsLaunchSettings, without=["graded"])
@settings_options("cluster", ClusterSettings)
def tournament(bots, out, launch, cluster):
    run_tournament(
        Noughts(NoughtsSettings(), launch),
        bots,
        out,
        levels=(),
        settings=TournamentSettings(),
        jobs=None,
        cluster=cluster,
        web=LiveSettings(),
        dry_run=False,
        as_json=True,
    )


@main.command()
@click.argument("a")
@click.argument("b")
@settings_options("launch", NoughtsLaunchSettings, without=["graded"])
def duel(a, b, launch):
    test = sequential_test(elo0=0, elo1=100, alpha=0.05, beta=0.05)
    run_duel(Noughts(NoughtsSettings(), launch), a, b, test, most_rounds=200, jobs=1, as_json=True)


@main.command()
@click.argument("path", type=Path)
@settings_options("grading", GradeSettings)
@settings_options("launch", NoughtsLaunchSettings, without=["graded"])
def grade(path, grading, launch):
    exercise = noughts_exercise(NoughtsSettings(), launch, GradingPlaySettings(class_rounds=4))
    run_grading(exercise, path, grading, fetch=False, as_json=True)


if __name__ == "__main__":
    from tests.support import noughts  # So that a cluster's worker can import the game's class.

    noughts.main()
