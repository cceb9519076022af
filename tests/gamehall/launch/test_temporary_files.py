"""Temporary files that others delete, that dead processes leave, and that are many."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading

import pytest
import trio

from gamehall.errors import GamehallError
from gamehall.launch import trees
from gamehall.launch.launcher import BuildLost, open_launcher
from gamehall.launch.meeting import meet
from gamehall.launch.scratch import open_scratch
from gamehall.launch.startup import LaunchError
from gamehall.submissions.entrants import built_in, entrant_at
from tests.support.commands import require
from tests.support.tournament import launch_settings, write_files, write_zip

BOT = {"bot.toml": 'run = "cat data/word /etc/passwd"', "data/word": "whole\n"}
LARGE_BOT = BOT | {f"data/{number}": "" for number in range(100)}
HOLDS_A_SCRATCH = """
from gamehall.launch.scratch import open_scratch
with open_scratch() as scratch:
    print(scratch.new_folder(), flush=True)
    input()
"""


@pytest.fixture(params=["bwrap", "none"])
def mode(request):
    if request.param == "bwrap":
        require("bwrap")
    return request.param


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """This test's own TMPDIR."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def delete_files(folder):
    for path in list(folder.rglob("*")):
        if path.is_symlink() or path.is_file():
            path.unlink()


def delete_everything(folder):
    shutil.rmtree(folder)


def files_named(folder, name):
    return list(folder.rglob(name))


async def appearance_of(folder, name):
    while not files_named(folder, name):  # noqa: ASYNC110
        await trio.sleep(0.01)


async def output_of(launcher, built):
    async with meet(launcher, built) as bot:
        return bot.output.text()


def test_a_killed_process_loses_its_folder_at_the_next_start_and_a_live_one_does_not(monkeypatch):
    command = [sys.executable, "-c", HOLDS_A_SCRATCH]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        folder = other.stdout.readline().decode().strip()
        with open_scratch():
            assert os.path.isdir(folder)  # noqa: PTH112
        other.kill()
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(socket, "gethostname", lambda: "another-host")
        with open_scratch():
            assert os.path.isdir(folder)  # noqa: PTH112
    with open_scratch() as scratch:
        assert list(scratch.path.parent.iterdir()) == [scratch.path]
    assert not scratch.path.exists()


def test_scratch_folders_that_are_opened_at_once_leave_each_other_alone(temporary):
    kept = []

    def open_many():
        for _ in range(50):
            with open_scratch() as scratch:
                folder = scratch.new_folder()
                with open_scratch():
                    kept.append(folder.is_dir())

    threads = [threading.Thread(target=open_many) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert kept == [True] * 200
    assert list(temporary.iterdir()) == []


def test_a_deleted_scratch_folder_comes_back_private_and_locked(temporary):
    with open_scratch() as scratch:
        first = scratch.new_folder()
        delete_everything(temporary)
        second = scratch.new_folder()
        with open_scratch():
            assert second.is_dir() and second != first
        assert scratch.path.stat().st_mode & 0o777 == 0o700


def test_a_link_in_the_place_of_a_deleted_scratch_folder_is_not_followed(tmp_path):
    other = write_files(tmp_path / "other", {"file": ""})
    with open_scratch() as scratch:
        scratch.path.rmdir()
        scratch.path.symlink_to(other)
        with pytest.raises(GamehallError, match="has taken its place"):
            scratch.new_folder()
        with open_scratch():
            pass
    assert list(other.iterdir()) == [other / "file"]


@pytest.mark.parametrize("delete", [delete_files, delete_everything])
async def test_a_deleted_build_is_lost_and_the_next_one_works(tmp_path, temporary, mode, delete):
    entrant = entrant_at(write_files(tmp_path / "bot", BOT))
    async with open_launcher(launch_settings(mode)) as launcher:
        built = await launcher.build(entrant)
        before = await output_of(launcher, built)
        assert before.startswith("whole\n") and await launcher.is_intact(built)
        delete(temporary)
        with pytest.raises(BuildLost):
            await output_of(launcher, built)
        assert not await launcher.is_intact(built)
        await launcher.discard(built)
        again = await launcher.build(entrant)
        assert await output_of(launcher, again) == before
        assert await launcher.is_intact(again)
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("files", [BOT, LARGE_BOT])
async def test_one_missing_file_loses_that_build_alone(tmp_path, files):
    entrant = entrant_at(write_files(tmp_path / "bot", files))
    async with open_launcher(launch_settings("none")) as launcher:
        damaged = await launcher.build(entrant)
        whole = await launcher.build(entrant)
        (damaged.folder / "data/word").unlink()
        with pytest.raises(BuildLost):
            await output_of(launcher, damaged)
        assert not await launcher.is_intact(damaged)
        assert await launcher.is_intact(whole)


@pytest.mark.parametrize("name", ["passwd", "hosts"])
async def test_a_deletion_from_the_sandboxs_etc_is_repaired_and_remembered(
    tmp_path, temporary, name
):
    require("bwrap")
    entrant = entrant_at(write_files(tmp_path / "bot", {"bot.toml": f'run = "cat /etc/{name}"'}))
    async with open_launcher(launch_settings("bwrap")) as launcher:
        built = await launcher.build(entrant)
        before = await output_of(launcher, built)
        (launcher.spawner.sandbox.etc.path / name).unlink()
        assert not await launcher.is_intact(built)
        assert await output_of(launcher, built) == before
        assert not await launcher.is_intact(built)
        assert await launcher.is_intact(await launcher.build(entrant))


async def test_a_deletion_from_a_running_copy_is_noticed_during_the_run_and_after_it(tmp_path):
    entrant = entrant_at(write_files(tmp_path / "bot", BOT))
    async with open_launcher(launch_settings("none")) as launcher:
        built = await launcher.build(entrant)
        async with launcher.fresh_copy(built) as spec:
            delete_files(spec.folder.path)
            assert not await launcher.is_intact(built)
        built = await launcher.build(entrant)
        async with launcher.fresh_copy(built) as spec:
            delete_files(spec.folder.path)
        assert not await launcher.is_intact(built)


async def test_programs_that_delete_their_own_files_are_to_blame_themselves(tmp_path, mode):
    wipe = "rm -rf bot.toml ${TMPDIR:-/nowhere}/*; exit 3"
    write_files(tmp_path, {"a/bot.toml": f'run = "{wipe}"'})
    write_files(tmp_path, {"b/bot.toml": f'run = "x"\nbuild = "{wipe}"'})
    async with open_launcher(launch_settings(mode)) as launcher:
        built = await launcher.build(entrant_at(tmp_path / "a"))
        await output_of(launcher, built)
        failed = await launcher.build(entrant_at(tmp_path / "b"))
        assert "exited with status 3" in failed.problem
        for each in (built, failed, await launcher.build(built_in("greedy"))):
            assert await launcher.is_intact(each)


@pytest.mark.parametrize("status", [0, 1])
async def test_a_deletion_during_a_build_is_not_the_authors_problem(
    tmp_path, temporary, mode, status
):
    build = f"touch begun; while test -e begun; do sleep 0.01; done; exit {status}"
    entrant = entrant_at(write_files(tmp_path / "bot", {"bot.toml": f'run="x"\nbuild="{build}"'}))

    async def clean():
        await appearance_of(temporary, "begun")
        delete_files(temporary)

    async with open_launcher(launch_settings(mode)) as launcher, trio.open_nursery() as nursery:
        nursery.start_soon(clean)
        with pytest.raises(LaunchError, match="were deleted while"):
            await launcher.build(entrant)


async def test_sources_that_changed_or_went_are_not_the_authors_problem(tmp_path):
    entrants = [entrant_at(write_files(tmp_path / name, BOT)) for name in "abc"]
    entrants.append(entrant_at(write_zip(tmp_path / "d.zip", BOT)))
    write_files(tmp_path, {"a/data/word": "other\n", "d.zip": "no archive"})
    delete_files(tmp_path / "b")
    delete_everything(tmp_path / "c")
    async with open_launcher(launch_settings("none")) as launcher:
        for entrant in entrants:
            with pytest.raises(LaunchError, match="have changed or gone"):
                await launcher.build(entrant)


async def test_what_a_bot_wrote_is_removed_off_the_loop_even_after_a_cancellation(
    tmp_path, monkeypatch
):
    threads = []
    remove_tree = trees.remove_tree

    def noting_its_thread(folder):
        threads.append(threading.current_thread())
        remove_tree(folder)

    async with open_launcher(launch_settings("none")) as launcher:
        built = await launcher.build(entrant_at(write_files(tmp_path / "bot", BOT)))
        monkeypatch.setattr(trees, "remove_tree", noting_its_thread)
        with trio.CancelScope() as scope:
            async with launcher.fresh_copy(built) as spec:
                write_files(spec.folder.copy, LARGE_BOT)
                scope.cancel()
                await trio.sleep_forever()
        assert not spec.folder.path.exists()
        assert threads and threading.current_thread() not in threads


@pytest.mark.parametrize("step", ["gamehall.submissions.files._write", "shutil.copy2"])
async def test_a_cancellation_stops_a_large_copy_at_the_next_file(
    tmp_path, temporary, monkeypatch, step
):
    module, _, name = step.rpartition(".")
    copy_one_file = getattr(sys.modules[module], name)
    scope = trio.CancelScope()
    calls = []

    def cancelling(*arguments):
        calls.append(arguments)
        copy_one_file(*arguments)
        trio.from_thread.run_sync(scope.cancel)

    entrant = entrant_at(write_files(tmp_path / "bot", LARGE_BOT))
    async with open_launcher(launch_settings("none")) as launcher:
        monkeypatch.setattr(step, cancelling)
        with scope:
            await output_of(launcher, await launcher.build(entrant))
        assert scope.cancelled_caught and 1 <= len(calls) <= 2
        assert not any(path.exists() for path in map(type(tmp_path), calls[0][1:]))
