"""From a definition to the rules. This runs her file."""

import inspect
import random
import re
import sys
import types
from collections.abc import Callable

from gamehall.game import Game
from gamehall.games.definition import Definition
from gamehall.games.messages import FILE_NAME, Heading
from gamehall.games.rules import BrokenRules, Rules, explain

_MODULE = "the_game"


def load_rules(
    definition: Definition, max_moves: int, on_move: Callable[[], None]
) -> tuple[Rules, Heading]:
    if definition.openspiel_version:
        from gamehall.games.openspiel import load_openspiel

        return load_openspiel(definition, max_moves, on_move)
    label = definition.label
    module = sys.modules[_MODULE] = types.ModuleType(_MODULE)  # Dataclasses look it up there.
    shared_before = random.getstate()
    try:
        exec(compile(definition.source, FILE_NAME, "exec"), vars(module))
        game = _game_class(module, label)()
    except BrokenRules:
        raise
    except (Exception, SystemExit) as error:
        message = explain(error, label)
        if isinstance(error, ModuleNotFoundError):
            message += ". A game is one file, and can import only what is installed."
        raise BrokenRules("loads", message) from None
    if random.getstate() != shared_before:
        raise BrokenRules(
            "chance",
            f"{label} uses the module random while it is loaded, so each match would have another "
            "game. Take all chance from the argument `random` of start and play.",
        )
    rules = Rules(game, label, max_moves, on_move)
    _require_parameters(rules)
    return rules, _heading(type(game))


def _require_parameters(rules: Rules) -> None:
    """Python's own message for a wrong call names neither the line nor what is missing."""
    for name, model in inspect.getmembers(Game, inspect.isfunction):
        own, parameters = getattr(rules.game, name), list(inspect.signature(model).parameters)
        if not callable(own):
            raise BrokenRules("loads", f"{rules.label}: {name} must be a method.")
        try:
            inspect.signature(own).bind(*parameters[1:])
        except TypeError:
            what = f"must have the parameters ({', '.join(parameters)})."
            raise rules.broken("loads", name, what) from None


def _game_class(module: types.ModuleType, label: str) -> type[Game]:
    classes = {
        each
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Game) and each.__module__ == _MODULE
    }
    # A class that only serves as the base of another is not the game.
    games = [each for each in classes if not classes.intersection(each.__subclasses__())]
    if len(games) != 1:
        names = " and ".join(sorted(each.__name__ for each in games)) or "none"
        message = f"{label} must have one subclass of gamehall.Game, and has {names}."
        raise BrokenRules("loads", message)
    (game,) = games
    if game.__abstractmethods__:
        missing = ", ".join(sorted(game.__abstractmethods__))
        raise BrokenRules("loads", f"{label}: {game.__name__} lacks these methods: {missing}.")
    return game


def _heading(game: type[Game]) -> Heading:
    """The title is the docstring's first line if that is a heading, or else the class's name."""
    text = inspect.cleandoc(game.__doc__ or "")
    first_line, _, rest = text.partition("\n")
    if first_line.startswith("# "):
        return Heading(first_line[2:].strip(), rest.strip())
    return Heading(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", game.__name__), text)
