"""Our own failures, which are retried and never scored."""

import contextlib
import sqlite3

import pytest
import trio

from arena.records import matches as records
from arena.settings import BotLaunchSettings, MatchSettings
from arena.tournament import dispatcher
from arena.tournament.display.progress import Progress
from arena.tournament.local_runner import open_local_runner
from arena.tournament.plan import Plan, Registration
from arena.tournament.store import open_store, peek
from gamehall.errors import GamehallError
from gamehall.storage.files import open_for_reading
from gamehall.submissions.entrants import built_in
from tests.support.commands import wait_until


class Failing(dispatcher.LocalPool):
    """Match 2 breaks down after its first round, `failures` times."""

    failures = 0

    async def play(self, slot, scheduled, scorer):
        if scheduled.id == 2 and self.failures:
            self.failures -= 1
            store_round = scorer.round_played

            async def round_played(record):
                await store_round(record)
                raise OSError("out of descriptors")

            scorer.round_played = round_played
        return await super().play(slot, scheduled, scorer)


async def run_with(out, failures, rounds=2):
    bots = tuple(Registration(name=name) for name in "abc")
    plan = Plan(bots=bots, seed=1, match=MatchSettings(size=3, rounds=rounds))
    async with (
        open_store(out) as store,
        open_local_runner(BotLaunchSettings(sandbox="none", port=0)) as runner,
    ):
        await runner.prepare([built_in("random").renamed(name) for name in "abc"], 1)
        pool = Failing(runner, 2)
        pool.failures = failures
        await dispatcher.Dispatcher(plan, store, pool, Progress(0, 3), live=True).run()


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(dispatcher, "_RETRY_PAUSE", 0)


async def test_a_match_that_we_spoil_is_played_again_and_counted_once(tmp_path):
    await run_with(tmp_path / "spoilt", failures=dispatcher.TRIES - 1)
    await run_with(tmp_path / "sound", failures=0)
    assert peek(tmp_path / "spoilt") == peek(tmp_path / "sound")
    assert len(peek(tmp_path / "sound")[1]) == 3


async def test_a_match_that_we_always_spoil_is_left_unscored_and_the_others_are_played(tmp_path):
    explained = pytest.RaisesExc(GamehallError, match="no fault of the bots.*out of descriptors")
    with pytest.RaisesGroup(explained, flatten_subgroups=True, allow_unwrapped=True):
        await run_with(tmp_path, failures=99)
    assert set(peek(tmp_path)[1]) == {1, 3}
    await run_with(tmp_path, failures=0)
    assert [sum(outcome.score) for outcome in peek(tmp_path)[1].values()] == [2, 2, 2]


async def test_a_match_of_ten_million_rounds_starts_at_once_and_keeps_them_on_disk(tmp_path):
    def stored_rounds():
        with (
            contextlib.suppress(GamehallError, sqlite3.Error),
            open_for_reading(str(tmp_path / "arena.db"), records.SCHEMA) as connection,
        ):
            return connection.execute("SELECT count(*) FROM rounds").fetchone()[0] > 200

    async with trio.open_nursery() as nursery:
        nursery.start_soon(run_with, tmp_path, 0, 10_000_000)
        await trio.to_thread.run_sync(wait_until, stored_rounds)
        nursery.cancel_scope.cancel()
    assert peek(tmp_path)[1] == {}
