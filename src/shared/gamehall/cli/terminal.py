"""A person at the terminal against a level or a bot, in a game of one's own."""

import contextlib
import io
import secrets
import sys
import textwrap
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path

import click
import trio

from gamehall.cli.duels import program_at
from gamehall.contest.builds import Builds
from gamehall.games.bot_seat import BotSeat, likely_meant, open_bot_seat
from gamehall.games.own_game import OwnGame
from gamehall.games.refereeing import Round, begin_round
from gamehall.games.rules_process import RulesProcess
from gamehall.games.seats import Answer, LevelSeat, Question, Seat, some_moves
from gamehall.games.settings import PLAYOUTS
from gamehall.launch.launcher import open_launcher
from gamehall.text import printable

_PERSON, _OPPONENT = 1, 2
_MAX_LINE = 1024
_HELP = "Type a move. `moves` lists the legal ones, `rules` explains the game, and `quit` leaves."


async def play_in_terminal(game: OwnGame, opponent: str | Path) -> bool:
    """Whether the match was played to its end."""
    match = game.match
    seed = secrets.randbits(32) if match.seed is None else match.seed
    opening_moves = game.description.opening_moves if match.openings == "random" else 0
    wins = Counter[int | None]()
    async with (
        game.open_rules() as pool,
        pool.borrow() as rules,
        _open_opponent(game, opponent, rules, seed) as other,
    ):
        _say(f"{game.description.title}\n{_HELP}")
        with trio.CancelScope() as leaving:
            seats = {_PERSON: _Person(rules, game.description.text, leaving), _OPPONENT: other}
            for number in range(1, match.rounds + 1):
                round_ = await begin_round(rules, number, seed, opening_moves)
                wins[await _play_round(round_, rules, seats)] += 1
                if round_.faults and isinstance(other, BotSeat):
                    await other.stop()
            _say(f"\nYou won {wins[_PERSON]}, drew {wins[None]} and lost {wins[_OPPONENT]}.")
    if isinstance(other, BotSeat) and other.output.text().strip():
        _say(f"\nThe bot printed:\n{other.output.text()}")
    return not leaving.cancelled_caught


@contextlib.asynccontextmanager
async def _open_opponent(
    game: OwnGame, opponent: str | Path, rules: RulesProcess, seed: int
) -> AsyncIterator[Seat]:
    if isinstance(opponent, str):
        yield LevelSeat(rules, PLAYOUTS[opponent], seed)
        return
    async with (
        open_launcher(game.launch) as launcher,
        Builds(launcher, trio.CapacityLimiter(1)).use(program_at(opponent)) as built,
        open_bot_seat(_OPPONENT, built, launcher, game.match) as seat,
    ):
        yield seat


async def _play_round(round_: Round, rules: RulesProcess, seats: dict[int, Seat]) -> int | None:
    """Returns the winner."""
    _say(f"\nRound {round_.number}. You are player {0 if round_.first == _PERSON else 1}.")
    if round_.moves:
        _say(f"The referee has opened with: {', '.join(each.move for each in round_.moves)}")
    while not round_.is_over:
        mover = round_.mover
        await round_.play_move(seats)
        if mover == _OPPONENT and not round_.faults:
            _say(f"Your opponent plays {round_.moves[-1].move}.")
    _say(f"\n{await rules.show()}")
    for fault in round_.faults:
        _say(f"Your opponent has a fault: {fault.message}.\n{fault.hint or ''}")
    winner = round_.winner
    _say({_PERSON: "You win.", _OPPONENT: "You lose.", None: "It is a draw."}[winner])
    return winner


class _Person:
    def __init__(self, rules: RulesProcess, rules_text: str, leaving: trio.CancelScope) -> None:
        self._rules = rules
        self._rules_text = rules_text
        self._leaving = leaving

    async def answer(self, question: Question) -> Answer:
        legal = question.legal
        _say(f"\n{await self._rules.show()}\nLegal: {some_moves(legal)}")
        while True:
            line = await _read_line(f"player {question.you}> ")
            move = line if line is None or line in legal else likely_meant(line, legal)
            if move is not None:
                return Answer(move, 0.0)
            if line is None or line.lower() in ("quit", "exit", "q"):
                self._leaving.cancel()
                await trio.sleep_forever()
            elif line.lower() == "moves":
                _say(textwrap.fill(", ".join(legal), break_on_hyphens=False))
            elif line.lower() == "rules":
                _say(self._rules_text)
            elif line.lower() in ("help", "?"):
                _say(_HELP)
            elif line:
                _say(f"'{line}' is no legal move. {_HELP}")


async def _read_line(prompt: str) -> str | None:
    """`None` at the end of the input."""
    click.echo(prompt, nl=False)
    # After Ctrl-C the thread is still reading. If it held a buffer's lock, Python could not exit.
    buffered = sys.stdin.buffer
    assert isinstance(buffered, io.BufferedReader)
    line = await trio.to_thread.run_sync(buffered.raw.readline, _MAX_LINE, abandon_on_cancel=True)
    return line.decode(errors="replace").strip() if line else None


def _say(text: str) -> None:
    click.echo("\n".join(map(printable, text.expandtabs().splitlines())))
