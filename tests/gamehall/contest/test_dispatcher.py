"""Our own failures, which are retried and never scored."""

import contextlib
import sqlite3

import pytest
import trio

from arena.records import matches as records
from arena.settings import BotLaunchSettings, MatchSettings
from arena.tournament.game import Isola
from gamehall.contest import retries
from gamehall.contest.player import MatchPlayer
from gamehall.contest.tournament.dispatcher import Dispatcher
from gamehall.contest.tournament.plan import Plan, Registration, settings_for_plan
from gamehall.contest.tournament.progress import TournamentProgress
from gamehall.contest.tournament.store import open_store, peek_outcomes
from gamehall.errors import GamehallError
from gamehall.storage.files import open_for_reading
from gamehall.submissions.entrants import built_in
from tests.support.commands import wait_until
from tests.support.tournament import open_pool


class Failing:
    """Match 2 breaks down after its first round, `failures` times."""

    capacity = 2

    def __init__(self, pool, failures):
        self._pool, self._failures = pool, failures

    async def play(self, match, scorer):
        if match.id == 2 and self._failures:
            self._failures -= 1
            store_round = scorer.round_played

            async def round_played(result):
                await store_round(result)
                raise OSError("out of descriptors")

            scorer.round_played = round_played
        return await self._pool.play(match, scorer)


def isola(rounds=2):
    return Isola(MatchSettings(size=3, rounds=rounds), BotLaunchSettings(sandbox="none", port=0))


def outcomes(out):
    return peek_outcomes(isola(), out)


async def run_with(out, failures, rounds=2):
    game, entrants = isola(rounds), [built_in("random").renamed(name) for name in "abc"]
    bots = tuple(Registration(name=name) for name in "abc")
    plan = Plan(bots=bots, seed=1, match=settings_for_plan(game)[0])
    async with open_store(game, out) as store, open_pool(game, capacity=2) as pool:
        player = MatchPlayer(Failing(pool, failures))
        await Dispatcher(plan, entrants, store, player, TournamentProgress(0, 3), live=True).run()


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(retries, "PAUSE", 0)


async def test_a_match_that_we_spoil_is_played_again_and_counted_once(tmp_path):
    await run_with(tmp_path / "spoilt", failures=retries.TRIES - 1)
    await run_with(tmp_path / "sound", failures=0)
    assert outcomes(tmp_path / "spoilt") == outcomes(tmp_path / "sound")
    assert len(outcomes(tmp_path / "sound")) == 3


async def test_a_match_that_we_always_spoil_is_left_unscored_and_the_others_are_played(tmp_path):
    explained = pytest.RaisesExc(GamehallError, match="no fault of the bots.*out of descriptors")
    with pytest.RaisesGroup(explained, flatten_subgroups=True, allow_unwrapped=True):
        await run_with(tmp_path, failures=99)
    assert set(outcomes(tmp_path)) == {1, 3}
    await run_with(tmp_path, failures=0)
    assert [sum(outcome.score) for outcome in outcomes(tmp_path).values()] == [2, 2, 2]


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
    assert outcomes(tmp_path) == {}
