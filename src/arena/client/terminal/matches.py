"""A person's match: against a built-in bot in this process, or on a server."""

from typing import Any

import click

from arena.client.api import SERVER_LEFT, ServerLink, require_admission
from arena.client.terminal.prompt import Overtaken, TurnPrompt
from arena.match.referee import Referee
from arena.match.results import other
from arena.rules.drawing import draw_board
from arena.rules.position import Outcome, Position, Strategy, Turn, cell_text
from arena.settings import MatchSettings
from arena.wire.bot_side import BotSide, Confusing, Result
from gamehall.errors import GamehallError
from gamehall.text import printable

_VERDICTS: dict[Result, str] = {
    "win": "You win the match",
    "loss": "You lose the match",
    "draw": "The match is a draw",
}


def play_locally(opponent: Strategy, settings: MatchSettings) -> None:
    """The person is player 1."""
    prompt, referee = TurnPrompt(), Referee(settings)
    while referee.rounds_left:
        round_ = referee.begin_round()
        click.secho(f"\nRound {round_.number} of {settings.rounds}", bold=True)
        while round_.position.outcome() is None:
            if round_.mover == 1:
                turn = prompt.ask(round_.position, 1)
            else:
                turn = Turn(*opponent(round_.position))
                _tell_turn(turn)
            round_.play(turn, 0.0)
        _tell_round_end(round_.position, round_.mover, won=referee.end_round().winner == 1)
    result: Result = "draw" if referee.leader is None else "win" if referee.leader == 1 else "loss"
    click.secho("\n{}, {}-{}.".format(_VERDICTS[result], *referee.score), bold=True)


class RemoteMatch:
    def __init__(self, server: ServerLink, player: BotSide) -> None:
        self._server = server
        self._player = player
        self._prompt = TurnPrompt(server.has_news)
        self._rounds = 0
        self._round_open = False

    def play(self) -> None:
        while self._player.result is None:
            if (message := self._server.receive()) is None:
                raise GamehallError(SERVER_LEFT)
            try:
                due = self._player.follow(message)
            except Confusing as error:
                raise GamehallError(printable(f"The server is confusing: {error}")) from None
            self._tell(message)
            if isinstance(due, Position):
                self._take_turn(due)
            elif due is not None:
                self._server.send(due)
        click.secho(f"\n{_VERDICTS[self._player.result]}.", bold=True)

    def _tell(self, message: dict[str, Any]) -> None:
        command = message.get("cmd")
        if command in ("start", "over") and self._round_open:
            click.echo("The opponent's turn ended the round. The server does not relay that turn.")
        if command == "init":
            click.echo(f"You are player {self._player.id}. Waiting for an opponent.")
        elif command == "start":
            self._rounds, self._round_open = self._rounds + 1, True
            click.secho(f"\nRound {self._rounds}", bold=True)
        elif command == "move" and message.get("move") is not None:
            _tell_turn(Turn(message["move"], message["exclude"]))
        elif command == "error":
            self._round_open = False
            self._tell_fault(message)

    def _tell_fault(self, error: dict[str, Any]) -> None:
        text = printable(str(error.get("msg")))
        require_admission(self._player, text)
        if not self._player.is_blamed(error):
            click.secho(f"The opponent loses the round: {text}", fg="green")
            return
        click.secho(f"You lose the round: {text}", fg="red")
        if text.startswith("time limit"):
            click.echo("People need a server that was started with --no-clock.")

    def _take_turn(self, position: Position) -> None:
        try:
            turn = self._prompt.ask(position, self._player.id)
        except Overtaken:
            # The server waits for a late answer before it goes on, and then ignores it.
            self._server.send(self._player.answer(next(position.legal_turns())))
            return
        self._server.send(self._player.answer(turn))
        after = position.play(turn)
        if outcome := after.outcome():
            self._round_open = False
            _tell_round_end(after, other(self._player.id), won=outcome is Outcome.LOSS)


def _tell_turn(turn: Turn) -> None:
    step, exclusion = map(cell_text, turn)
    click.echo(f"The opponent steps to {step} and excludes {exclusion}.")


def _tell_round_end(position: Position, mover: int, *, won: bool) -> None:
    click.echo(draw_board(position, mover, colour=True))
    if won:
        click.secho("The opponent has no step left. You win the round.", fg="green")
    else:
        click.secho("You have no step left. You lose the round.", fg="red")
