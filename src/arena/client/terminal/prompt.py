"""Asking a person for a turn, until it is a legal one."""

import asyncio
import re
import sys
from collections.abc import Callable

import click
from prompt_toolkit import PromptSession

from arena.match.faults import hint_for_turn
from arena.rules.drawing import draw_board
from arena.rules.position import Cell, IllegalTurn, Position, Turn

HELP = """\
A turn is a step to a neighbouring free cell (marked +), then the exclusion of
any free cell. Whoever has no step left loses. A cell is a row, then a column.
  1 3 4 2   steps to row 1, column 3, and excludes row 4, column 2
  1 3       only steps, and shows the board first (`back` undoes the step)
  quit      leaves the match"""

_NUMBERS_ONLY = re.compile(r"(?:[0-9]{1,4}+|[\s,;()\[\]])*+")
_MAX_LINE = 1024
_NEWS_POLL = 0.1


class Quit(Exception):
    """The person has had enough."""


class Overtaken(Exception):
    """The server spoke while the person was typing."""


class TurnPrompt:
    def __init__(self, has_news: Callable[[], bool] = lambda: False) -> None:
        self._has_news = has_news
        on_terminal = sys.stdin.isatty() and sys.stdout.isatty()
        self._session: PromptSession[str] | None = PromptSession() if on_terminal else None

    def ask(self, position: Position, player: int) -> Turn:
        steps = dict.fromkeys(position.legal_steps(), "+")
        click.echo(draw_board(position, player, marks=steps, colour=True))
        step: Cell | None = None
        while True:
            line = self._read("exclude> " if step else f"player {player}> ").strip().lower()
            if line in ("quit", "exit", "q"):
                raise Quit
            if line in ("help", "?"):
                click.echo(HELP)
            elif line == "back":
                step = None
            elif line:
                try:
                    cells = _legal(position, [step] if step else [], _cells(line))
                except ValueError as error:
                    click.secho(str(error), fg="red")
                    continue
                if len(cells) == 2:
                    return Turn(*cells)
                (step,) = cells
                marks = {position.me: ".", step: str(player)}
                click.echo(draw_board(position, player, marks=marks, colour=True))

    def _read(self, prompt: str) -> str:
        if self._session is None:
            if not (line := sys.stdin.readline(_MAX_LINE)):
                raise Quit
            return line
        app = self._session.app

        async def stop_on_news() -> None:
            while not self._has_news():  # noqa: ASYNC110 - asyncio cannot watch sockets on Windows.
                await asyncio.sleep(_NEWS_POLL)
            if not app.is_done:
                app.exit(exception=Overtaken())

        def watch() -> None:
            app.create_background_task(stop_on_news())

        try:
            return self._session.prompt(prompt, pre_run=watch)
        except EOFError:
            raise Quit from None


def _cells(line: str) -> list[Cell]:
    numbers = [int(each) for each in re.findall("[0-9]{1,4}", line)]
    if not _NUMBERS_ONLY.fullmatch(line) or len(numbers) not in (2, 4):
        raise ValueError("Type a row and a column for each cell, as in `1 3 4 2`, or `help`.")
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _legal(position: Position, chosen: list[Cell], typed: list[Cell]) -> list[Cell]:
    """A step alone, or a step and an exclusion. A whole turn replaces a step chosen before."""
    cells = typed if len(typed) == 2 else chosen + typed
    # The cell just left can always be excluded, so it stands in while only the step is known.
    turn = Turn(*[*cells, position.me][:2])
    try:
        position.play(turn)
    except IllegalTurn as error:
        hint = hint_for_turn(position, turn) if len(typed) == 2 else None
        raise ValueError(f"Illegal: {error}" + (f" ({hint})." if hint else ".")) from None
    return cells
