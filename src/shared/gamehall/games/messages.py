"""What the process with a game's rules is asked, and what it answers. Each is a line of JSON."""

from typing import Generic, Literal, TypeVar

from msgspec import Raw, Struct

from gamehall.games.definition import Definition

T = TypeVar("T")

# Her file is compiled under this name, so that its lines can be told from ours in a traceback.
FILE_NAME = "<the game>"

# What `gamehall game check` looks for. These are the names of its scenarios.
Flaw = Literal["loads", "runs", "values", "has-moves", "ends", "unchanged", "chance"]


class Load(Struct, frozen=True, tag=True):
    """It comes first, and is answered with a `Heading`."""

    definition: Definition
    max_moves: int
    patience: float  # Seconds for which one call of her code may run.


class Begin(Struct, frozen=True, tag=True):
    """Begin a round. It is answered with a `Position`."""

    seed: int
    opening_moves: int


class Play(Struct, frozen=True, tag=True):
    """It is answered with a `Position`."""

    move: str


class Choose(Struct, frozen=True, tag=True):
    """It is answered with a level's move, which is not played yet."""

    playouts: int | None
    seed: int


class Show(Struct, frozen=True, tag=True):
    """It is answered with the present state as text."""


class Film(Struct, frozen=True, tag=True):
    """It is answered with the `Frames` of the round so far."""


class Inspect(Struct, frozen=True, tag=True):
    """Play a random round with every check. It is answered with an `Inspection`."""

    seed: int


Request = Load | Begin | Play | Choose | Show | Film | Inspect


class Failure(Struct, frozen=True):
    flaw: Flaw
    message: str  # It names her file and line.


class Reply(Struct, Generic[T], frozen=True):
    value: T | None = None
    failure: Failure | None = None


class Heading(Struct, frozen=True):
    title: str
    text: str  # The rules, in Markdown.


class Position(Struct, frozen=True):
    new_moves: list[tuple[int, str]]  # The side and the move, for each since the last position.
    outcome: float | None
    cut_off: bool  # It is drawn because it has reached `max_moves`.
    # The rest is empty when the round is over.
    to_move: int = 0
    legal: list[str] = []
    view: Raw = Raw(b"null")


class Frames(Struct, frozen=True):
    """The first state of a round, and the state after each move."""

    kind: Literal["svg", "text"]
    packed: str  # A JSON array of strings and nulls, compressed with zlib, in Base64.


class Inspection(Struct, frozen=True):
    moves: int
    first_side: int  # Whose move it is at the start.
    outcome: float | None  # `None` if the round did not end.
    has_dice: bool  # Whether `play` took anything from `random`.
    digest: str  # Of its moves and views.
