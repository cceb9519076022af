"""Scripted clients, cheap enough that the server is the one who works."""

import functools
import json
import random
import time

from arena.match.referee import Referee
from arena.settings import MatchSettings
from arena.wire import protocol
from arena.wire.bot_side import ACKNOWLEDGEMENT
from gamehall.system import receive_stamped, stamp_arrivals
from harness import Client, Load

_MOVE = b'{"move": [2, 2], "exclude": [4, 4]}'
_STARTS_ON_TOP = b'"coords": [0,'


class EchoClient(Client):
    def __init__(self, load: Load) -> None:
        super().__init__(load)
        self.socket.send(_MOVE)

    def readable(self) -> None:
        self.socket.recv(512)
        self.socket.send(_MOVE)
        self.load.done += 1


def _random_match(seed: int) -> tuple[int, list[dict[bytes, bytes]]]:
    """The number of turns in a match of random play, and each player's answers by question."""
    referee, choose, turns = Referee(MatchSettings()), random.Random(seed).choice, 0
    answers: list[dict[bytes, bytes]] = [{}, {}]
    while referee.rounds_left:
        round_, question = referee.begin_round(), protocol.FIRST_MOVE
        while round_.position.outcome() is None:
            turn = choose(list(round_.position.legal_turns()))
            answer = json.dumps({"move": turn.step, "exclude": turn.exclusion}).encode()
            answers[round_.mover - 1][question] = answer
            round_.play(turn, 0)
            question, turns = protocol.move_message(turn), turns + 1
        referee.end_round()
    return turns, answers


@functools.cache
def script() -> list[dict[bytes, bytes]]:
    """The random match of median length, among those in which no question comes twice."""
    matches = [_random_match(seed) for seed in range(101)]
    usable = [match for match in matches if match[0] == sum(map(len, match[1]))]
    return sorted(usable, key=lambda match: match[0])[len(usable) // 2][1]


class IsolaBot(Client):
    """Plays `script`, and connects again after each match. `finished` counts one a bot."""

    def __init__(self, load: Load, *, pace: float = 0.0, fault_rate: float = 0.0) -> None:
        super().__init__(load)
        self._pace = pace
        self._fault_rate = fault_rate
        self._answers: dict[bytes, bytes] = {}

    def readable(self) -> None:
        data = self.receive()
        if (answer := self._answers.get(data)) is not None:
            self.move(answer)
        elif not data:
            self.load.dropped += 1
            self.again()
        else:
            for message in data.split(b"}")[:-1]:
                self.follow(message + b"}")

    def receive(self) -> bytes:
        return self.socket.recv(1024)

    def move(self, answer: bytes) -> None:
        self.load.done += 1
        if self._fault_rate and random.random() < self._fault_rate:
            self._misbehave()
        elif self._pace:
            self.send_after(self._pace * random.uniform(0.5, 1.5), answer)
        else:
            self.socket.send(answer)

    def follow(self, message: bytes) -> None:
        if b'"start"' in message:
            self._answers = script()[_STARTS_ON_TOP not in message]
            self.socket.send(ACKNOWLEDGEMENT)
        elif b'"init"' in message:
            self.socket.send(self.greeting())
        elif b'"over"' in message:
            self.load.finished += 1
            self.again()

    def greeting(self) -> bytes:
        return ACKNOWLEDGEMENT

    def again(self) -> None:
        self.close()
        type(self)(self.load, pace=self._pace, fault_rate=self._fault_rate)

    def _misbehave(self) -> None:
        illegal, failure = b'{"move": [9, 9], "exclude": [0, 0]}', b'{"client_error": true}'
        if slip := random.choice([b"", b"garbage", illegal, failure]):
            self.socket.send(slip)
        else:
            self.load.finished += 1
            self.again()


class TimedLoad(Load):
    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.true_times: dict[str, list[float]] = {}  # By bot name, one for each answer.


class TimedBot(IsolaBot):
    """Knows its true think times: from the kernel's stamp on `move` until its send returns."""

    load: TimedLoad

    def prepare(self) -> None:
        stamp_arrivals(self.socket)

    def greeting(self) -> bytes:
        name = f"bot {next(self.load.serials)}"
        self._times = self.load.true_times[name] = []
        return json.dumps({"status": "OK", "name": name}).encode()

    def receive(self) -> bytes:
        data, self._arrival = receive_stamped(self.socket, 1024)
        return data

    def move(self, answer: bytes) -> None:
        super().move(answer)
        self._times.append(time.time() - self._arrival)

    def follow(self, message: bytes) -> None:
        if (answer := self._answers.get(message)) is not None:  # Read late, joined to its `error`.
            self.socket.send(answer)
            self._times.append(float("inf"))
        super().follow(message)


class PokerPlayer(Client):
    """Bets on every deal."""

    def __init__(
        self, load: Load, room: int, *, pace: float = 0.0, fault_rate: float = 0.0
    ) -> None:
        super().__init__(load)
        self._room = room
        self._pace = pace
        self._fault_rate = fault_rate
        self._bet = b"BET room%d 10\n" % room
        self.socket.send(b"CREATE_ROOM room%d 10\nJOIN_ROOM room%d\n" % (room, room))

    def readable(self) -> None:
        if not (data := self.socket.recv(4096)):
            self.load.dropped += 1
            self.close()
        elif b"room is full" in data:
            self._again()
        elif b"STARTED" in data:
            self._play()

    def _play(self) -> None:
        self.load.done += 1
        if self._fault_rate and random.random() < self._fault_rate:
            if slip := random.choice([b"", b"\xff\xfe garbage\n", b"x" * 5000 + b"\n", self._bet]):
                self.socket.send(slip + self._bet)
            else:
                self._again()
        elif self._pace:
            self.send_after(self._pace * random.uniform(0.5, 1.5), self._bet)
        else:
            self.socket.send(self._bet)

    def _again(self) -> None:
        self.close()
        self.load.after(
            0.01,
            lambda: PokerPlayer(
                self.load, self._room, pace=self._pace, fault_rate=self._fault_rate
            ),
        )
