"""A program is known by its content: its files and its recipe. A name is only a label."""

import hashlib

import msgspec
from msgspec.structs import replace

from gamehall.submissions.entrants import Entrant, built_in


def key_of(*parts: object) -> str:
    """A short digest of any JSON data."""
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:24]


def build_key(entrant: Entrant) -> str:
    """Two entrants with the same key have the same build."""
    recipe = replace(entrant.recipe, name="", newline=False)  # A build reads neither.
    # Without a digest, only their place tells two sets of files apart.
    files = entrant.program_digest or entrant.digest or entrant.parts
    return key_of(files, recipe, entrant.problem, entrant.level, entrant.in_place)


def with_newline(entrant: Entrant, *, newline: bool = True) -> Entrant:
    return replace(entrant, recipe=replace(entrant.recipe, newline=newline))


def level_entrant(level: str) -> Entrant:
    """A built-in level, under the label that it has in the records of grades and ladders."""
    return built_in(level).renamed(f"{level} (built-in)")


class Program(msgspec.Struct, frozen=True):
    """An entrant, with the key under which the evidence about it is kept."""

    entrant: Entrant
    missing_libraries: tuple[str, ...] = ()  # It asks for these, and they will not be fetched.
    nodes: int | None = None  # Of a level that searches.

    @property
    def key(self) -> str:
        newline = self.entrant.recipe.newline
        return key_of(build_key(self.entrant), newline, self.missing_libraries, self.nodes)

    def with_newline(self) -> "Program":
        return replace(self, entrant=with_newline(self.entrant))
