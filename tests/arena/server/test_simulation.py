"""Many matches with faults, delays and restarts, against a model that shares no code with them.

GAMEHALL_STEPS and GAMEHALL_SEED set the length and replay a failure.
"""

import itertools
import os
import random

import pytest

from arena.records import matches as records
from gamehall.storage.files import open_for_reading
from tests.support.isola import open_rig, turn

STEPS = int(os.environ.get("GAMEHALL_STEPS", "1500"))
SEEDS = [int(os.environ["GAMEHALL_SEED"])] if "GAMEHALL_SEED" in os.environ else [1, 2]
SIZE, ROUNDS, MATCHES = 4, 3, 8
BOARD = set(itertools.product(range(SIZE), repeat=2))
SLIPS = [
    (b"garbage", "invalid input"),
    ({"move": 1}, "invalid input"),
    ({"client_error": True}, "client error"),
]


class Model:
    """One match. Players are 0 and 1 here."""

    def __init__(self, bots):
        self.bots = bots
        self.score = [0, 0]
        self.over = False

    async def start_round(self):
        self.cells = [tuple((await bot.acknowledge())["coords"]) for bot in self.bots]
        self.free = BOARD - set(self.cells)
        self.mover = sum(self.score) % 2
        self.sent_ahead = {}
        assert (await self.bots[self.mover].hear())["move"] is None

    def steps(self, player):
        row, column = self.cells[player]
        return sorted(c for c in self.free if max(abs(c[0] - row), abs(c[1] - column)) == 1)

    async def act(self, rng):
        bot, chance = self.bots[self.mover], rng.random()
        if chance < 0.01:
            await bot.close()
            self.bots[self.mover] = None
            await self.fault("disconnected", rounds=ROUNDS - sum(self.score))
        elif chance < 0.04:
            slip, phrase = rng.choice(SLIPS)
            await bot.send(slip)
            await self.fault(phrase)
        else:
            step = rng.choice(self.steps(self.mover) if chance > 0.08 else sorted(BOARD))
            exclusion = rng.choice(sorted(self.free if chance > 0.15 else BOARD))
            await bot.send(turn(step, exclusion))
            await self.judge(step, exclusion, duplicate=chance > 0.97)

    async def judge(self, step, exclusion, *, duplicate=False):
        mover, waiter = self.mover, 1 - self.mover
        free = self.free - {step} | {self.cells[mover]}
        if step not in self.steps(mover):
            return await self.fault("invalid move")
        if exclusion not in free:
            return await self.fault("cell can not be excluded")
        self.cells[mover], self.free, self.mover = step, free - {exclusion}, waiter
        if not self.steps(waiter) or not self.steps(mover):
            return await self.end_round(waiter if self.steps(waiter) else mover)
        relayed = await self.bots[waiter].hear()
        assert relayed == {"cmd": "move", "move": list(step), "exclude": list(exclusion)}
        if waiter in self.sent_ahead:
            return await self.judge(*self.sent_ahead.pop(waiter))
        if duplicate:
            await self.bots[mover].send(turn(step, exclusion))
            self.sent_ahead[mover] = step, exclusion
        return None

    async def fault(self, phrase, *, rounds=1, late=None):
        for bot in filter(None, self.bots):
            await bot.expect_error(phrase, self.mover + 1)
        if late:
            await self.bots[self.mover].send(late)
        await self.end_round(1 - self.mover, rounds)

    async def end_round(self, winner, rounds=1):
        self.score[winner] += rounds
        if sum(self.score) == ROUNDS:
            self.over = True
            for bot in filter(None, self.bots):
                assert await bot.hear() == {"cmd": "over", "winner": 1 + (self.score[1] > 1)}
                await bot.close()
        elif self.sent_ahead:
            # The duplicate is taken for the answer to `start`.
            (self.mover,) = self.sent_ahead
            self.sent_ahead = {}
            await self.bots[self.mover].expect("start")
            await self.bots[1 - self.mover].acknowledge()
            await self.fault("invalid input")
        else:
            await self.start_round()


async def live_once(rng, steps, clock, path, everyone):
    """One life of the server. It ends with matches still running."""
    async with open_rig(
        db=path, size=SIZE, rounds=ROUNDS, openings="random", seed=rng.getrandbits(32)
    ) as rig:
        running = []
        for _ in range(steps):
            running = [model for model in running if not model.over]
            if len(running) < MATCHES:
                model = Model(list(await rig.pair()))
                await model.start_round()
                running.append(model)
                everyone.append(model)
            elif rng.random() < 0.005:
                clock.jump(11.5)
                for model in running:
                    await model.fault("time limit exceeded", late=turn([0, 0], [1, 1]))
            else:
                await rng.choice(running).act(rng)


@pytest.mark.timeout(120 + STEPS // 100)
@pytest.mark.parametrize("seed", SEEDS)
async def test_server_agrees_with_the_model(seed, mock_clock, tmp_path, logs):
    print(f"Replay with GAMEHALL_SEED={seed} GAMEHALL_STEPS={STEPS}")
    rng, path, expected, left = random.Random(seed), str(tmp_path / "arena.db"), [], STEPS
    while left:
        steps, models = min(left, rng.randrange(100, 1000)), []
        await live_once(rng, steps, mock_clock, path, models)
        expected += [("finished" if m.over else "aborted", tuple(m.score)) for m in models]
        left -= steps
        logs[:] = [entry for entry in logs if entry["log_level"] == "error"]
    with open_for_reading(path, records.SCHEMA) as db:
        assert [(match.status, match.score) for match in records.all_matches(db)] == expected
