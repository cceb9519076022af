"""Random clients against the real server, judged by an independent model.

GAMEHALL_STEPS sets the steps for each case, and GAMEHALL_SEED the seed. A failure names both.
"""

import os
import re
from random import Random

import pytest
import trio.testing

from poker.records.audit import Audit
from tests.support.poker import hash_quickly, open_rig
from tests.support.poker_model import BET_TIME, MAX_BET, Model

STEPS = int(os.environ.get("GAMEHALL_STEPS", "1500"))
SEED = int(os.environ.get("GAMEHALL_SEED", "1"))
CLIENTS = 9
ROOMS = ["a", "A", "kártya", "<b>", "BET"]
GARBAGE = [b"\xff\xfe", b"BET", b"BET a 1.5", b"BET a -3", b"LOGN x pw-typo", b"x" * 5000, b"\0"]
SECRET = re.compile(r"\b\d{1,2}[RGAV]\b|pw-")


class Simulation:
    def __init__(self, model, random):
        self.model, self.random = model, random
        self.rig = None
        self.people = {}
        self.steps = 0

    async def run(self, rig, until):
        """From one start of the server to its end."""
        self.rig, self.people = rig, {}
        actions = {
            self.bet: 40,
            self.join: 20,
            self.leave: 7,
            self.wait: 10,
            self.create: 2,
            self.log_in: 6,
            self.disconnect: 4,
            self.garbage: 3,
            self.hello: 2,
            self.balance: 6,
        }
        while self.steps < until:
            self.steps += 1
            while len(self.people) < CLIENTS:
                self.people[await rig.peer()] = self.model.guest()
            (action,) = self.random.choices(list(actions), list(actions.values()))
            await action(self.random.choice(list(self.people)))
            await rig.quiet()
            self.model.check({person: peer.arrived() for peer, person in self.people.items()})
        await self.compare_records()
        self.model.restart()

    async def compare_records(self):
        stored = await self.rig.balances()
        assert sum(stored.values()) == 0
        for name, (_, account) in self.model.accounts.items():
            assert stored.get(name, 0) == account.balance
        for name, room in self.model.rooms.items():
            assert stored.get(f"pot#{name}", 0) == room.pot
        assert await self.rig.query("SELECT count(*) FROM games") == [(self.model.games,)]

    async def expect(self, peer, command, allowed):
        answer = await peer.ask(command)
        assert answer == "OK" if allowed else answer.startswith("ERROR "), f"{command}: {answer}"

    def room(self, peer):
        """Mostly one of its own."""
        own = [name for name, room in self.model.rooms.items() if self.people[peer] in room.seats]
        return self.random.choice(own if own and self.random.random() < 0.9 else ROOMS)

    async def bet(self, peer):
        room, credits = self.room(peer), self.random.choice([*range(20), MAX_BET, MAX_BET + 1])
        allowed = self.model.bet(self.people[peer], room, credits)
        await self.expect(peer, f"BET {room} {credits}", allowed)

    async def join(self, peer):
        room = self.random.choice(ROOMS)
        await self.expect(peer, f"JOIN_ROOM {room}", self.model.join(self.people[peer], room))

    async def leave(self, peer):
        room = self.room(peer)
        await self.expect(peer, f"LEAVE_ROOM {room}", self.model.leave(self.people[peer], room))

    async def create(self, peer):
        room, min_bet = self.random.choice(ROOMS), self.random.randrange(8)
        await self.expect(peer, f"CREATE_ROOM {room} {min_bet}", self.model.create(room, min_bet))

    async def wait(self, _peer):
        seconds = self.random.choice([0.5, 1, 1, 4, BET_TIME - 1, BET_TIME])
        self.model.now += seconds
        trio.lowlevel.current_clock().jump(seconds)

    async def log_in(self, peer):
        # Names move on with time, or all accounts would end up without credits.
        name = f"user{self.steps // 500 + self.random.randrange(4)}"
        password = (
            "pw-wrong" if name in self.model.accounts and self.random.random() < 0.2 else "pw-1"
        )
        account = self.model.log_in(self.people[peer], name, password)
        await self.expect(peer, f"LOGIN {name} {password}", account is not None)
        if account is not None:
            for older in [each for each, person in self.people.items() if person is account]:
                assert await older.line() in (None, "BYE logged in elsewhere")
                assert await older.line() is None
                older.socket.close()
                del self.people[older]
            self.people[peer] = account

    async def disconnect(self, peer):
        self.model.disconnect(self.people.pop(peer))
        assert await peer.hang_up() == []

    async def garbage(self, peer):
        await self.expect(peer, self.random.choice(GARBAGE), False)

    async def hello(self, peer):
        assert await peer.ask("HELLO") == "OK gamehall 1"
        self.people[peer].extended = True

    async def balance(self, peer):
        assert await peer.ask("BALANCE") == f"OK {self.people[peer].balance}"


@pytest.mark.timeout(180 + STEPS // 20)
@pytest.mark.parametrize(("stack", "pause"), [(None, 1), (None, 0), (30, 1), (30, 0)])
def test_the_server_agrees_with_the_model(stack, pause, tmp_path, monkeypatch, logs):
    hash_quickly(monkeypatch)
    # Trio's own switch for repeatable scheduling, which pytest-trio also uses.
    monkeypatch.setattr("trio._core._run._ALLOW_DETERMINISTIC_SCHEDULING", True)
    monkeypatch.setattr("trio._core._run._r", Random(SEED))
    simulation = Simulation(Model(stack, pause), Random(f"{SEED} {stack} {pause}"))
    settings = {"stack": stack, "pause": pause, "max_bet": MAX_BET, "login_delay": 0}

    async def one_life():
        until = min(STEPS, simulation.steps + simulation.random.randrange(50, 800))
        seed = SEED + simulation.steps
        async with open_rig(
            tmp_path / "poker.db", seed=seed, empty_room_time=1e6, **settings
        ) as rig:
            await simulation.run(rig, until)
            if until == STEPS:
                assert await rig.server.database.read(lambda db: [*Audit(db).differences()]) == []

    try:
        while simulation.steps < STEPS:
            trio.run(one_life, clock=trio.testing.MockClock())
            assert not [e for e in logs if e["log_level"] == "error" or SECRET.search(str(e))]
            logs.clear()
    except BaseException as error:
        error.add_note(f"Replay with GAMEHALL_SEED={SEED} GAMEHALL_STEPS={simulation.steps}")
        raise
    assert simulation.model.games > STEPS // 50
