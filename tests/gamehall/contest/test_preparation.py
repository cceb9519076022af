"""Slips that are caught before anything is played."""

import click
import pytest

from arena.settings import BotLaunchSettings, MatchSettings
from arena.tournament.game import Isola
from gamehall.contest.settings import ClusterSettings, LiveSettings, TournamentSettings
from gamehall.contest.tournament.preparation import (
    TournamentOptions,
    gather_field,
    make_plan,
    require_same,
)
from gamehall.contest.tournament.store import open_store
from gamehall.contest.tournament.tournament import Tournament
from gamehall.errors import GamehallError
from gamehall.launch.launcher import open_launcher
from tests.support.tournament import plain_class, write_files

GAME = Isola(MatchSettings(), BotLaunchSettings())


def event_of(folder, bots=2, out="out", levels=(), **settings):
    return TournamentOptions(
        game=GAME,
        bots=plain_class(folder / "bots", bots),
        out=folder / out,
        levels=levels,
        tournament=TournamentSettings(**settings),
    )


def prepare(options):
    return Tournament(options, gather_field(options).entrants, options.out)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"anchor": "bot9"}, "Did you mean"),
        ({"anchor": "bot0=nan"}, "NAME=ELO"),
        ({"redo": ("zed",)}, "there is no bot 'zed'"),
        ({"stages": 1}, "goes with --format swiss"),
        ({"format": "swiss", "stages": 9}, "have all met"),
        ({"format": "gauntlet", "against": ("bot0", "bot1")}, "nobody is left"),
        ({"out": "bots"}, "another folder"),
        ({"bots": 1}, "needs 2 to"),
    ],
)
def test_a_slip_on_the_command_line_is_explained(tmp_path, settings, words):
    with pytest.raises((click.UsageError, GamehallError), match=words):
        prepare(event_of(tmp_path, **settings))


def test_results_inside_a_submission_are_refused(tmp_path):
    with pytest.raises(click.UsageError, match="inside the submission of bot0"):
        prepare(event_of(tmp_path, out="bots/bot0/results"))


def test_a_gauntlet_is_against_the_built_in_bots_even_if_a_student_took_the_name(tmp_path):
    write_files(tmp_path / "bots", {"greedy/a.py": ""})
    options = event_of(tmp_path, levels=["greedy"], format="gauntlet")
    plan = make_plan(options, gather_field(options).entrants, None)
    assert [(bot.name, bot.level) for bot in plan.bots[2:]] == [
        ("greedy (submitted)", None),
        ("greedy", "greedy"),
    ]
    assert plan.against == ("greedy",)


def test_submissions_whose_long_names_begin_alike_stay_apart(tmp_path):
    write_files(tmp_path / "bots", {f"{'x' * 90}{end}/a.py": "" for end in "12"})
    assert len({entrant.name for entrant in gather_field(event_of(tmp_path)).entrants}) == 4


def test_redo_is_refused_where_pairings_follow_from_results(tmp_path):
    options = event_of(tmp_path, format="knockout")
    plan = make_plan(options, gather_field(options).entrants, None)
    with pytest.raises(GamehallError, match="--redo cannot"):
        require_same(plan, plan, {}, ["bot0"], options.out)


async def test_redo_without_a_tournament_is_refused(tmp_path):
    with pytest.RaisesGroup(
        pytest.RaisesExc(GamehallError, match="no tournament"), flatten_subgroups=True
    ):
        await prepare(event_of(tmp_path, redo=("bot0",))).hold(ClusterSettings(), LiveSettings())


async def test_other_results_in_the_folder_are_not_overwritten(tmp_path):
    write_files(tmp_path, {"standings.csv": "mine"})
    with pytest.raises(GamehallError, match="nothing there is overwritten"):
        async with open_store(GAME, tmp_path):
            pass


async def test_a_second_runner_on_the_same_folder_is_refused(tmp_path):
    async with open_store(GAME, tmp_path):
        with pytest.raises(GamehallError, match="in use by another tournament"):
            async with open_store(GAME, tmp_path):
                pass


async def test_a_mount_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(GamehallError, match="no such file or folder"):
        async with open_launcher(BotLaunchSettings(mount=(str(tmp_path / "gone"),))):
            pass
