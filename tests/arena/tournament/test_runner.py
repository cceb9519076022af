"""Our own failures, which are retried and never scored."""

import contextlib
import sqlite3

import pytest
import trio

from arena import records
from arena.settings import MatchSettings
from arena.tournament import runner
from arena.tournament.display.progress import Progress
from arena.tournament.plan import Plan, Registration
from arena.tournament.settings import LaunchSettings
from arena.tournament.store import open_store, peek
from arena.tournament.submissions.entrants import built_in
from arena.tournament.venue import open_venue
from shared.errors import GamehallError
from shared.storage.files import open_for_reading
from tests.support.commands import wait_until


class Failing(runner.LocalHall):
    """Match 2 breaks down after its first round, `failures` times."""

    failures = 0

    async def play(self, fixture, scorer):
        if fixture.id == 2 and self.failures:
            self.failures -= 1
            store_round = scorer.round_played

            async def round_played(record):
                await store_round(record)
                raise OSError("out of descriptors")

            scorer.round_played = round_played
        return await super().play(fixture, scorer)


async def run_with(out, failures, rounds=2):
    bots = tuple(Registration(name=name) for name in "abc")
    plan = Plan(bots=bots, seed=1, match=MatchSettings(size=3, rounds=rounds))
    async with (
        open_store(out) as store,
        open_venue(LaunchSettings(sandbox="none", port=0)) as venue,
    ):
        await runner.build_all(venue, [built_in("random").renamed(name) for name in "abc"], 1)
        hall = Failing(venue, 2)
        hall.failures = failures
        await runner.Runner(plan, store, hall, Progress(0, 3), live=True).run()


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(runner, "_RETRY_PAUSE", 0)


async def test_a_match_that_we_spoil_is_played_again_and_counted_once(tmp_path):
    await run_with(tmp_path / "spoilt", failures=runner.TRIES - 1)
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
