"""A grade rests on what programs are and on every setting, and never on a fault of the machine."""

import contextlib
import shutil
import sqlite3
import tempfile
import threading
import zipfile

import pytest
from msgspec.structs import replace

from arena.assignment import PLUGIN as ISOLA
from gamehall.contest import retries
from gamehall.contest.evidence import LEFT_OUT, conditions_key
from gamehall.contest.ladder import challenge_match
from gamehall.contest.programs import build_key, level_entrant
from gamehall.errors import GamehallError
from gamehall.grading.grader import open_grader
from gamehall.submissions.entrants import entrant_at
from poker.assignment import PLUGIN as POKER
from poker.check.settings import CheckSettings
from poker.settings import PokerLaunchSettings
from tests.support.commands import run
from tests.support.own_games import ILLEGAL, PERFECT, exercise_of
from tests.support.tournament import UNSANDBOXED, read_csv, write_files, write_zip


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(retries, "PAUSE", 0)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))


def grader_in(tmp_path, **limits):
    return open_grader(exercise_of(**limits), tmp_path / "out", [])


def submission(tmp_path, folder, source, toml=""):
    files = {"bot.py": source, "bot.toml": f'run = "python3 bot.py"\n{toml}'}
    return entrant_at(write_files(tmp_path / folder, files))


def logging_builds(tmp_path):
    return f'build = "echo built >> {tmp_path}/builds"'


def builds_made(tmp_path):
    return (tmp_path / "builds").read_text().count("built")


def shares(assessments, part):
    return [each.scores[part].share for each in assessments]


async def test_a_name_changes_no_result(tmp_path):
    impostor = submission(tmp_path, "a", ILLEGAL, 'name = "random (built-in)"')
    namesakes = [submission(tmp_path, "b", ILLEGAL), submission(tmp_path, "c", PERFECT)]
    entrants = [impostor, *(each.renamed("Ann") for each in namesakes)]
    async with grader_in(tmp_path) as grader:
        found = await grader.assess(entrants, ["random"])
    assert shares(found, "random") == [0, 0, 1]
    assert sum(match.won for match in found[1].scores["random"].matches) == 0


async def test_a_build_that_timed_out_is_made_again_with_more_time(tmp_path):
    slow = submission(tmp_path, "slow", PERFECT, 'build = "sleep 0.5"')
    for build_time, share in [(0.05, 0), (60, 1)]:
        async with grader_in(tmp_path, build_time=build_time) as grader:
            assert shares(await grader.assess([slow], ["protocol"]), "protocol") == [share]


async def test_copies_share_their_build_and_their_evidence_until_it_is_forgotten(tmp_path):
    copies = [submission(tmp_path, name, PERFECT, logging_builds(tmp_path)) for name in "ab"]
    other = submission(tmp_path, "c", ILLEGAL)

    async def match_ids(redo=None):
        async with grader_in(tmp_path) as grader:
            if redo:
                await grader.forget_evidence(redo)
            found = await grader.assess([*copies, other], ["random", "class"])
        return [
            {part: {match.id for match in score.matches} for part, score in each.scores.items()}
            for each in found
        ]

    first = await match_ids()
    assert first[0] == first[1] and await match_ids() == first
    assert builds_made(tmp_path) == 1
    again = await match_ids(redo=copies[0])
    assert again[2]["random"] == first[2]["random"]
    assert all(again[0][part] and again[0][part].isdisjoint(first[0][part]) for part in first[0])
    assert builds_made(tmp_path) == 2


@pytest.mark.parametrize("folders_too", [False, True])
async def test_a_cleaned_temporary_folder_costs_no_round(tmp_path, folders_too):
    right = submission(tmp_path, "right", PERFECT, logging_builds(tmp_path))
    async with grader_in(tmp_path) as grader:
        await grader.assess([right], ["protocol"])
        for path in list((tmp_path / "tmp").rglob("*")):
            if path.is_file():
                path.unlink()
            elif folders_too:
                shutil.rmtree(path, ignore_errors=True)
        (found,) = await grader.assess([right], ["random"])
    assert found.scores["random"].share == 1 and builds_made(tmp_path) == 2
    assert sum(match.lost for match in found.scores["random"].matches) == 0


@pytest.mark.parametrize("checked_before", [False, True])
async def test_a_cleaning_while_a_bot_runs_is_not_its_fault(tmp_path, checked_before):
    """The bot does the cleaning itself, once, and then fails as one would without its files."""
    cleans = f"""
import pathlib
if (cue := pathlib.Path("{tmp_path}/clean")).exists():
    cue.unlink()
    for path in list(pathlib.Path("{tmp_path}/tmp").rglob("bot.py")): path.unlink()
    raise SystemExit(1)
"""
    unlucky = submission(tmp_path, "unlucky", cleans + PERFECT)
    async with grader_in(tmp_path) as grader:
        if checked_before:
            await grader.assess([unlucky], ["protocol"])
        (tmp_path / "clean").touch()
        (found,) = await grader.assess([unlucky], ["protocol", "random"])
    assert not (tmp_path / "clean").exists()
    assert found.scores["protocol"].share == 1
    assert sum(match.lost for match in found.scores["random"].matches) == 0


async def test_a_source_that_has_gone_is_no_evidence(tmp_path):
    gone = submission(tmp_path, "gone", PERFECT)
    shutil.rmtree(tmp_path / "gone")
    for entrant in (gone, entrant_at(tmp_path / "gone")):
        with pytest.RaisesGroup(
            pytest.RaisesExc(GamehallError, match="gone"), flatten_subgroups=True
        ):
            async with grader_in(tmp_path) as grader:
                await grader.assess([entrant], ["protocol"])
    with contextlib.closing(sqlite3.connect(tmp_path / "out" / "grading.db")) as db:
        assert db.execute("SELECT * FROM evidence").fetchall() == []


@pytest.mark.parametrize("plugin", [ISOLA, POKER])
def test_every_setting_is_in_the_key_unless_it_is_left_out_by_name(plugin):
    settings = plugin.make_exercise(*(kind() for kind in plugin.settings)).settings

    def key(changes=(), sandboxed=True, version=1):
        return conditions_key(settings | dict(changes), sandboxed=sandboxed, version=version)

    assert set(settings) == {name for kind in plugin.settings for name in kind.__struct_fields__}
    assert {name for name in settings if key({name: "other"}) == key()} <= set(LEFT_OUT)
    assert {"build_time", "mount"}.isdisjoint(LEFT_OUT)
    assert key() not in (key(sandboxed=False), key(version=2))


def test_a_program_is_its_files_and_its_recipe(tmp_path):
    one, copy = (submission(tmp_path, name, PERFECT) for name in "ab")
    other_command = replace(one, recipe=replace(one.recipe, build=("make",)))
    assert build_key(one) == build_key(copy) != build_key(other_command)
    assert build_key(one.unpinned()) != build_key(copy.unpinned())


def test_a_class_in_which_nothing_starts_is_graded_and_redo_knows_its_names(tmp_path):
    files = {f"{name}/bot.py": f"op_coords = exclude = '{name}'" for name in ("ann", "bob")}
    arguments = ("grade", write_files(tmp_path / "bots", files), "--out", tmp_path / "out")
    assert run("arena", *arguments, *UNSANDBOXED, "--redo", "ann").returncode == 0
    assert [float(row["total"]) for row in read_csv(tmp_path / "out" / "grades.csv")] == [0, 0]
    slip = run("arena", *arguments, "--redo", "anna")
    assert slip.returncode == 2 and "Did you mean 'ann'?" in slip.stderr


async def test_a_ladder_match_reads_no_archive_again(tmp_path, monkeypatch):
    zipped = entrant_at(write_zip(tmp_path / "bot.zip", {"bot.py": PERFECT}))
    opened_in, open_zip = [], zipfile.ZipFile.__init__

    def watched(*arguments, **options):
        opened_in.append(threading.current_thread())
        open_zip(*arguments, **options)

    monkeypatch.setattr(zipfile.ZipFile, "__init__", watched)
    async with grader_in(tmp_path) as grader:
        await grader.assess([zipped], ["protocol"])
        assert opened_in and threading.current_thread() not in opened_in
        opened_in.clear()
        program = await grader.ready_to_play(zipped)
        match = challenge_match(program.entrant, level_entrant("random"))
        assert not (await grader.pairs.player.play(match)).faults
    assert opened_in == []


async def test_each_program_of_a_poker_upload_is_built_once(tmp_path):
    toml = f"[server]\nrun = 'false'\n{logging_builds(tmp_path)}\n"
    toml += f"[client]\nrun = 'true'\n{logging_builds(tmp_path)}"
    upload = entrant_at(write_files(tmp_path / "upload", {"poker.toml": toml}))
    exercise = POKER.make_exercise(CheckSettings(), PokerLaunchSettings(sandbox="none", port=0))
    async with open_grader(exercise, tmp_path / "out", []) as grader:
        await grader.build_output(upload)  # The site shows this before the verdicts.
        await grader.assess([upload], ["server", "client"])
        assert builds_made(tmp_path) == 2
        assert not list((tmp_path / "tmp").rglob("poker.toml"))
