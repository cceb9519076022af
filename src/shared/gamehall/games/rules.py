"""Her game behind a guard, which names the line of her file for whatever goes wrong in it."""

import dataclasses
import inspect
import re
import reprlib
import traceback
from collections.abc import Callable
from random import Random
from typing import Any

import msgspec

from gamehall.game import Game
from gamehall.games.messages import FILE_NAME, Flaw
from gamehall.text import printable

MAX_MOVE = 200  # Characters.
MAX_PICTURE = 200_000  # Characters in the `svg` or the `text` of one state.
_SVG_ROOT = re.compile(r"<svg\b[^>]*>")


class BrokenRules(Exception):
    def __init__(self, flaw: Flaw, message: str) -> None:
        super().__init__(message)
        self.flaw = flaw


class Rules:
    """It has the methods of `Game`, and returns only what they are meant to."""

    def __init__(self, game: Game, label: str, max_moves: int, on_move: Callable[[], None]) -> None:
        """`on_move` is told of every move, as a sign that her code is not stuck."""
        self.game = game
        self.label = label
        self.max_moves = max_moves
        self._on_move = on_move

    def broken(self, flaw: Flaw, method: str, what: str) -> BrokenRules:
        """`what` follows the method's name in a sentence."""
        code = getattr(inspect.unwrap(getattr(self.game, method)), "__code__", None)
        place = self.label
        if code is not None and code.co_filename == FILE_NAME:
            place += f", line {code.co_firstlineno}"
        return BrokenRules(flaw, f"{place}: {method} {what}")

    def start(self, random: Random) -> Any:
        return self.game.start(random)

    def to_move(self, state: Any) -> int:
        side = self.game.to_move(state)
        if side not in (0, 1):
            raise self.broken("values", "to_move", f"returned {brief(side)}, and not 0 or 1.")
        return int(side)

    def legal_moves(self, state: Any) -> list[str]:
        """The search calls this very often, so only `checked_moves` looks at each move."""
        moves: Any = self.game.legal_moves(state)
        if isinstance(moves, str) or not hasattr(moves, "__iter__"):
            what = f"returned {brief(moves)}, and not a list of strings."
            raise self.broken("values", "legal_moves", what)
        listed = list(moves)
        if not listed:
            raise self.broken(
                "has-moves",
                "legal_moves",
                f"returned no move, though outcome says that the round goes on. End the round "
                f'there, or allow a move such as "pass". The state was {brief(state)}.',
            )
        return listed

    def checked_moves(self, state: Any) -> list[str]:
        moves = self.legal_moves(state)
        for move in moves:
            if not _is_one_line(move):
                raise self.broken(
                    "values",
                    "legal_moves",
                    f"returned the move {brief(move)}. A move is a string of one line, of 1 to "
                    f"{MAX_MOVE} characters, with no white space around it.",
                )
        return [str(move) for move in moves]

    def play(self, state: Any, move: str, random: Random) -> Any:
        self._on_move()
        following = self.game.play(state, move, random)
        if following is None and state is not None:
            raise self.broken("values", "play", "returned None, and not the next state.")
        return following

    def outcome(self, state: Any) -> float | None:
        score = self.game.outcome(state)
        if score is None:
            return None
        if score not in (0, 0.5, 1):
            what = f"returned {brief(score)}, and not None, 1, 0.5 or 0."
            raise self.broken("values", "outcome", what)
        return float(score)

    def play_out(self, state: Any, random: Random) -> float:
        """Player 0's score after random moves to the end of the round."""
        for _ in range(self.max_moves):
            score = self.outcome(state)
            if score is not None:
                return score
            state = self.play(state, random.choice(self.legal_moves(state)), random)
        return 0.5

    def view(self, state: Any) -> bytes:
        """As JSON."""
        view = self.game.view(state)
        try:
            return msgspec.json.encode(view)
        except (TypeError, ValueError, OverflowError, RecursionError) as error:
            raise self.broken(
                "values",
                "view",
                f"gave {brief(view)}, which is no JSON data ({error}). Write a method view "
                "that returns dicts, lists, strings and numbers.",
            ) from None

    def text(self, state: Any) -> str:
        if type(self.game).text is Game.text:
            self.view(state)  # The default text is made of it, and would explain nothing.
        return self._picture("text", self.game.text(state))

    @property
    def has_svg(self) -> bool:
        return type(self.game).svg is not Game.svg

    def svg(self, state: Any) -> str:
        picture = self._picture("svg", self.game.svg(state)).strip()
        root = _SVG_ROOT.search(picture)
        if root is None:
            raise self.broken("values", "svg", f"returned {brief(picture)}, with no <svg> in it.")
        if "xmlns=" in root[0]:
            return picture
        # A browser shows no image without this, though it needs none for SVG inside a page.
        return picture.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)

    def _picture(self, method: str, picture: object) -> str:
        self._on_move()
        if not isinstance(picture, str) or len(picture) > MAX_PICTURE:
            what = (
                f"returned {brief(picture)}, and not a string of up to {MAX_PICTURE:,} characters."
            )
            raise self.broken("values", method, what)
        return picture


def _is_one_line(move: object) -> bool:
    if not isinstance(move, str):
        return False
    return 0 < len(move) <= MAX_MOVE and move == move.strip() and move.isprintable()


def brief(value: object) -> str:
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 160
    shortener.maxlist = shortener.maxtuple = shortener.maxdict = 12
    return printable(shortener.repr(value), 200)


def explain(error: BaseException, label: str) -> str:
    """An exception in her code, with the last line of her file that it passed through."""
    if isinstance(error, SyntaxError) and error.filename == FILE_NAME:
        return f"{label}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == FILE_NAME]
    place = f"{label}, line {own[-1].lineno}, in {own[-1].name}" if own else label
    what = ": ".join(filter(None, [type(error).__name__, printable(str(error), 200)]))
    return f"{place}: {what}{_arguments_of_call(error)}"


def _arguments_of_call(error: BaseException) -> str:
    """What `Rules` gave to her method. Without it, she could not repeat a rare exception."""
    given: dict[str, Any] = {}
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename == __file__:
            given = frame.f_locals
    if "state" not in given:
        return ""
    move = f", and the move {brief(given['move'])}" if "move" in given else ""
    return f". The state was {brief(given['state'])}{move}."


def snapshot(value: Any, within: tuple[int, ...] = ()) -> object:
    """A copy to compare with later. It also works for classes that have no `__eq__`.

    `within` has the ids of the objects that hold `value`, since it may refer back to them.
    """
    if isinstance(value, str | bytes | int | float | type(None)):
        return repr(value)
    if id(value) in within:
        return within.index(id(value))
    within = (*within, id(value))
    if isinstance(value, list | tuple):
        return [snapshot(each, within) for each in value]
    if isinstance(value, dict):
        return {repr(snapshot(key, within)): snapshot(value[key], within) for key in value}
    if isinstance(value, set | frozenset):
        return sorted(repr(snapshot(each, within)) for each in value)
    kind: Any = type(value)
    # The repr of these has an address in it, or may leave out some of their attributes.
    if kind.__repr__ is object.__repr__ or dataclasses.is_dataclass(kind):
        return snapshot(value.__getstate__(), within)
    return repr(value)
