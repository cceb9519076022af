"""What operators and other programs do to the records, also while a server runs."""

import contextlib
import os
import re
import shutil
import sqlite3
from pathlib import Path, PureWindowsPath

import pytest
import trio

from gamehall.errors import leaves
from gamehall.storage import database, files
from gamehall.storage.database import open_database
from gamehall.storage.failures import StorageError
from gamehall.storage.files import Schema, in_pages, open_for_reading, open_for_writing

SCHEMA = Schema("notes", "N", ("CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT)",))


def note(number):
    return "INSERT INTO notes VALUES (?, ?)", (number, "x" * 2000)


def stored(path):
    with open_for_reading(str(path), SCHEMA) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        return [number for (number,) in connection.execute("SELECT id FROM notes")]


@pytest.fixture
def path(tmp_path):
    with open_for_writing(str(tmp_path / "notes.db"), SCHEMA) as connection:
        connection.execute(*note(0))
    return tmp_path / "notes.db"


@contextlib.contextmanager
def failure():
    texts = []
    with pytest.raises((StorageError, BaseExceptionGroup)) as caught:
        yield texts
    texts += [str(each) for each in leaves(caught.value) if isinstance(each, StorageError)]


@pytest.mark.parametrize("busy", [True, False])
@pytest.mark.parametrize("mishap", ["mv", "rm", "rm the log", "a backup over it"])
async def test_records_that_lose_their_name_stop_the_server_and_are_saved(path, mishap, busy):
    backup = shutil.copy(path, path.with_name("backup"))
    with failure() as texts:
        async with open_database(str(path), SCHEMA) as records:
            await records.commit(note(1), note(2))
            {
                "mv": lambda: path.rename(path.with_name("moved")),
                "rm": path.unlink,
                "rm the log": path.with_name("notes.db-wal").unlink,
                "a backup over it": lambda: backup.replace(path),
            }[mishap]()
            await (records.write(note(3)) if busy else trio.Event()).wait()
            pytest.fail("it was announced")
    assert stored(re.search(r"saved in (\S+)\.", texts[0])[1])[:3] == [0, 1, 2]
    if mishap == "a backup over it":
        assert stored(path) == [0]
    if mishap == "mv":
        assert stored(path.with_name("moved"))[:3] == [0, 1, 2]


async def test_another_programs_write_lock_is_waited_for_with_a_warning(path, monkeypatch, logs):
    monkeypatch.setattr(files, "BUSY_TIMEOUT", 0.02)
    async with open_database(str(path), SCHEMA) as records:
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            first = records.write(note(1))
            while sum(each["event"] == "records locked" for each in logs) < 3:  # noqa: ASYNC110
                await trio.sleep(0.01)
            assert not first.is_set()
            second = records.write(note(2))
        await first.wait()
        await second.wait()
    assert stored(path) == [0, 1, 2]


async def test_the_advice_fits_the_error(path, monkeypatch):
    monkeypatch.setattr(files, "BUSY_TIMEOUT", 0.02)
    monkeypatch.setattr(database, "MAX_LOCK_WAIT", 0)
    for statement, advice in [("SELECT 1", "Has another written"), ("BEGIN IMMEDIATE", "a lock")]:
        with failure() as texts, contextlib.closing(sqlite3.connect(path)) as other:
            async with open_database(str(path), SCHEMA) as records:
                other.execute(statement).fetchall()
                await records.commit(note(0))
        assert advice in texts[0] and "disk" not in texts[0]


def test_deleting_the_lock_file_lets_no_second_writer_in(path):
    with open_for_writing(str(path), SCHEMA):
        path.with_name("notes.db.lock").unlink()
        with pytest.raises(StorageError, match="in use"), open_for_writing(str(path), SCHEMA):
            pass


@pytest.mark.parametrize("opening", [open_for_reading, open_for_writing])
def test_a_file_that_is_cut_short_is_refused(path, opening):
    os.truncate(path, path.stat().st_size - 100)
    with pytest.raises(StorageError, match="middle of a page"), opening(str(path), SCHEMA):
        pass


def test_reading_makes_no_file_and_so_works_in_an_archive(path, tmp_path):
    (archive := tmp_path / "archive").mkdir()
    with open_for_writing(str(path), SCHEMA) as connection:
        connection.execute(*note(1))
        for name in ("notes.db", "notes.db-wal"):  # As a crash leaves them.
            shutil.copy(tmp_path / name, archive)
    for folder in (tmp_path, archive):
        before = sorted(folder.iterdir())
        with open_for_reading(str(folder / "notes.db"), SCHEMA) as connection:
            assert connection.execute("SELECT count(*) FROM notes").fetchone() == (2,)
            assert sorted(folder.iterdir()) == before
        assert sorted(folder.iterdir()) == before


def test_another_users_side_files_are_cleared_or_named(path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    wal, shm, _ = files.side_files(str(path))
    shm.touch()
    wal.touch()
    with open_for_writing(str(path), SCHEMA) as connection:
        connection.execute(*note(1))
    wal.write_bytes(b"results")
    with pytest.raises(StorageError, match="another user"), open_for_writing(str(path), SCHEMA):
        pass
    assert wal.read_bytes() == b"results"


def test_a_reader_that_stalls_does_not_make_the_log_grow(path):
    with open_for_writing(str(path), SCHEMA) as writer:
        writer.execute("PRAGMA synchronous = OFF")
        for number in range(1, 500):
            writer.execute(*note(number))
        with open_for_reading(str(path), SCHEMA) as reader:
            query = "SELECT id FROM notes WHERE id > :past AND id < 500 ORDER BY id"
            first = next(rows := in_pages(reader, query, {}, start=-1))
            for number in range(500, 3000):
                writer.execute(*note(number))
            assert files.side_files(str(path))[0].stat().st_size < 5_000_000
            assert [first, *rows] == [(number,) for number in range(500)]


def test_an_old_sqlite_is_named_and_no_newer_syntax_is_used(path, monkeypatch):
    root = Path(__file__).parents[3]
    newer = re.compile(r"FILTER \(WHERE|VACUUM INTO|\bRETURNING\b|\) OVER \(|NULLS (FIRST|LAST)")
    texts = [*root.glob("src/**/*.py"), *root.glob("docs/*.md")]
    assert [each.name for each in texts if newer.search(each.read_text("utf-8"))] == []
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 7, 17))
    with pytest.raises(StorageError, match=r"needs SQLite 3\.24"):
        stored(path)


def test_the_host_of_a_windows_share_goes_into_the_path_of_its_uri():
    uris = [files.file_uri(PureWindowsPath(each), "ro") for each in (r"\\nas\s\a.db", r"C:\a b.db")]
    assert uris == ["file:////nas/s/a.db?mode=ro", "file:///C:/a%20b.db?mode=ro"]
