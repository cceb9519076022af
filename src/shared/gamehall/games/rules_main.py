"""The process that runs a game's rules. It answers `messages`, a line each, until its input ends.

If her code gets stuck, `faulthandler` writes a traceback in place of the answer, and ends the
process. It does so from C, and so needs no help from the code that is stuck.
"""

import base64
import faulthandler
import os
import signal
import sys
import time
import zlib
from random import Random
from typing import Any, BinaryIO, Literal

import msgspec

from gamehall.games import messages
from gamehall.games.inspection import inspect_round
from gamehall.games.loading import load_rules
from gamehall.games.messages import Failure, Frames, Position, Reply
from gamehall.games.rules import BrokenRules, Rules, explain, snapshot
from gamehall.games.search import choose_move

_LOADING_TIME = 6  # Her file may take so many times as long to load as a call may take.
_MAX_FILM = 4_000_000  # Characters in the pictures of one round.


class _Watchdog:
    def __init__(self, answers: BinaryIO) -> None:
        self.patience = 0.0
        self._answers = answers
        self._renew_at = 0.0

    def start(self, seconds: float) -> None:
        # Starting costs a thread, so `renew` does it only now and then, within this margin.
        margin = seconds / 10
        self._renew_at = time.monotonic() + margin
        faulthandler.dump_traceback_later(seconds + margin, exit=True, file=self._answers)

    def renew(self) -> None:
        if time.monotonic() > self._renew_at:
            self.start(self.patience)

    def stop(self) -> None:
        faulthandler.cancel_dump_traceback_later()


class _Round:
    def __init__(self, rules: Rules, seed: int) -> None:
        self._rules = rules
        self._dice = Random(seed)
        self.states = [rules.start(self._dice)]

    def open(self, count: int, random: Random) -> Position:
        """Make up to `count` random moves, but none that ends the round."""
        rules = self._rules
        made: list[tuple[int, str]] = []
        while len(made) < count and rules.outcome(self.states[-1]) is None:
            state = self.states[-1]
            move = random.choice(rules.checked_moves(state))
            following = self._after(move)
            if rules.outcome(following) is not None:
                break
            made.append((rules.to_move(state), move))
            self.states.append(following)
        return self._position(made)

    def play(self, move: str) -> Position:
        side = self._rules.to_move(self.states[-1])
        self.states.append(self._after(move))
        return self._position([(side, move)])

    def choose(self, playouts: int | None, seed: int) -> str:
        before = snapshot(self.states[-1])
        move = choose_move(self._rules, self.states[-1], playouts, Random(seed))
        self._require_unchanged(before)
        return str(move)

    def film(self) -> Frames:
        """A round with too many large pictures keeps only its last ones."""
        kind: Literal["svg", "text"] = "svg" if self._rules.has_svg else "text"
        draw = self._rules.svg if self._rules.has_svg else self._rules.text
        pictures: list[str | None] = [None] * len(self.states)
        room = _MAX_FILM
        for index in reversed(range(len(self.states))):
            picture = draw(self.states[index])
            room -= len(picture)
            if room < 0:
                break
            pictures[index] = picture
        # One frame is much like the next, so this leaves a few per cent of their size.
        packed = zlib.compress(msgspec.json.encode(pictures))
        return Frames(kind, base64.b64encode(packed).decode())

    def _after(self, move: str) -> Any:
        before = snapshot(self.states[-1])
        following = self._rules.play(self.states[-1], move, self._dice)
        self._require_unchanged(before)
        return following

    def _require_unchanged(self, before: object) -> None:
        """A move that changes its state only rarely would otherwise decide rounds in silence."""
        if snapshot(self.states[-1]) != before:
            what = "or a method that it calls has changed the state that it was given."
            raise self._rules.broken("unchanged", "play", what)

    def _position(self, new_moves: list[tuple[int, str]]) -> Position:
        rules, state = self._rules, self.states[-1]
        outcome = rules.outcome(state)
        if outcome is not None:
            return Position(new_moves, outcome, cut_off=False)
        if len(self.states) > rules.max_moves:
            return Position(new_moves, 0.5, cut_off=True)
        return Position(
            new_moves,
            outcome=None,
            cut_off=False,
            to_move=rules.to_move(state),
            legal=rules.checked_moves(state),
            view=msgspec.Raw(rules.view(state)),
        )


class _Session:
    _rules: Rules  # It is there after `Load`.
    _round: _Round  # It is there after `Begin`.

    def __init__(self, watchdog: _Watchdog) -> None:
        self._watchdog = watchdog
        self._label = ""

    def reply(self, request: messages.Request) -> Reply[object]:
        try:
            return Reply(self._answer(request))
        except BrokenRules as error:
            return Reply(failure=Failure(error.flaw, str(error)))
        except (Exception, SystemExit) as error:
            return Reply(failure=Failure("runs", explain(error, self._label)))
        finally:
            self._watchdog.stop()

    def _answer(self, request: messages.Request) -> object:
        watchdog = self._watchdog
        if isinstance(request, messages.Load):
            self._label, watchdog.patience = request.definition.label, request.patience
            watchdog.start(_LOADING_TIME * request.patience)
            self._rules, heading = load_rules(request.definition, request.max_moves, watchdog.renew)
            return heading
        watchdog.start(watchdog.patience)
        match request:
            case messages.Begin(seed, opening_moves):
                self._round = _Round(self._rules, seed)
                return self._round.open(opening_moves, Random(f"opening/{seed}"))
            case messages.Play(move):
                return self._round.play(move)
            case messages.Choose(playouts, seed):
                return self._round.choose(playouts, seed)
            case messages.Show():
                return self._rules.text(self._round.states[-1])
            case messages.Film():
                return self._round.film()
            case messages.Inspect(seed):
                return inspect_round(self._rules, seed)


def main() -> None:
    # Ctrl-C reaches the whole process group, and it is for our parent to end this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Her `print` must not get among the answers, and her `input` must not take a request.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    session = _Session(_Watchdog(answers))
    decoder = msgspec.json.Decoder(messages.Request)
    for line in requests:
        reply = session.reply(decoder.decode(line))
        try:
            answers.write(msgspec.json.encode(reply) + b"\n")
            answers.flush()
        except OSError:  # Our parent has gone.
            os._exit(0)
        if reply.failure is not None:
            return


if __name__ == "__main__":
    main()
