import contextlib
import sqlite3

import pytest
import trio

from gamehall.storage.database import open_database
from gamehall.storage.failures import StorageError
from gamehall.storage.files import Schema, open_for_reading, open_for_writing
from gamehall.system import WINDOWS

pytestmark = pytest.mark.portable

FIRST = Schema("notes", "N", ("CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT)",))
SECOND = Schema("notes", "N", (*FIRST.migrations, "ALTER TABLE notes ADD stars DEFAULT 3"))


def note(number):
    return "INSERT INTO notes (id, text) VALUES (?, ?)", (number, "x" * 500)


def stored(path, schema=FIRST):
    with open_for_reading(str(path), schema) as db:
        return [number for (number,) in db.execute("SELECT id FROM notes")]


def make(path, schema=FIRST, notes=50):
    with open_for_writing(str(path), schema) as db:
        db.execute("BEGIN")
        for number in range(notes):
            db.execute(*note(number))
        db.commit()


def make_foreign(path):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE theirs (x)")


def make_damaged(path):
    make(path)
    data = path.read_bytes()
    path.write_bytes(data[:8192] + b"\xff" * 4096 + data[12288:])


@pytest.fixture
def path(tmp_path):
    return tmp_path / f"odd name{'?' * (not WINDOWS)}#%.db"


@pytest.mark.parametrize(
    ("prepare", "reason"),
    [
        (lambda path: path.write_text("some text"), "corrupt or not a database"),
        (lambda path: path.write_text("\n"), "corrupt or not a database"),
        (make_damaged, "corrupt"),
        (make_foreign, "another program"),
        (lambda path: make(path, Schema("others", "O", FIRST.migrations)), "another Gamehall game"),
        (lambda path: make(path, SECOND), "format 2, newer"),
    ],
)
def test_unfit_file_is_refused_and_left_untouched(path, prepare, reason):
    prepare(path)
    before = path.read_bytes()
    with pytest.raises(StorageError, match=reason), open_for_writing(str(path), FIRST):
        pass
    assert path.read_bytes() == before


@pytest.mark.linux  # Windows gives few users symbolic links.
def test_file_in_use_is_refused_under_any_of_its_names(path):
    link = path.with_name("link.db")
    link.symlink_to(path)
    with (
        open_for_writing(str(path), FIRST),
        pytest.raises(StorageError, match="in use by another server"),
        open_for_writing(str(link), FIRST),
    ):
        pass
    make(link)


@pytest.mark.parametrize(("name", "reason"), [("", "is a folder"), ("no/such.db", "no such file")])
def test_impossible_path_is_explained(tmp_path, name, reason):
    with pytest.raises(StorageError, match=reason):
        make(tmp_path / name)


def test_older_format_is_read_unchanged_and_migrated_by_a_writer(path):
    make(path, notes=1)
    before = path.read_bytes()
    with open_for_reading(str(path), SECOND) as db:
        assert db.execute("SELECT stars FROM notes").fetchall() == [(3,)]
    assert path.read_bytes() == before
    with open_for_writing(str(path), SECOND) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)
    assert stored(path, SECOND) == [0]


def test_failed_migration_leaves_the_old_format(path):
    make(path, notes=1)
    broken = Schema("notes", "N", (*FIRST.migrations, "DELETE FROM notes; nonsense"))
    with pytest.raises(StorageError):
        make(path, broken)
    assert stored(path) == [0]


async def test_waiting_writers_share_a_commit(path):
    async with open_database(str(path), FIRST) as database:
        async with trio.open_nursery() as nursery:
            for number in range(100):
                nursery.start_soon(database.commit, note(number))
        assert database.commits <= 2 and len(stored(path)) == 100


async def test_queued_writes_are_stored_even_when_the_server_is_cancelled(path):
    with trio.CancelScope() as scope:
        async with open_database(str(path), FIRST) as database:
            database.write(note(1))
            scope.cancel()
    assert stored(path) == [1]


async def test_failed_commit_stores_nothing_and_wakes_nobody(path):
    with pytest.RaisesGroup(StorageError):
        async with open_database(str(path), FIRST) as database:
            await database.commit(note(1), note(1))
            pytest.fail("the commit returned")
    assert stored(path) == []


async def test_memory_keeps_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with open_database(":memory:", FIRST) as database:
        await database.commit(note(1))
        assert await database.read(lambda db: db.execute("SELECT id FROM notes").fetchall()) == [
            (1,)
        ]
    assert not list(tmp_path.iterdir())
