"""One of OpenSpiel's games as a `Game`. Chance moves at once, so a state is always a player's."""

import difflib
from collections.abc import Callable
from random import Random
from typing import Any

import pyspiel

from gamehall.game import Game
from gamehall.games.definition import OPENSPIEL, Definition, openspiel_version
from gamehall.games.messages import Heading
from gamehall.games.rules import MAX_MOVE, BrokenRules, Rules
from gamehall.text import printable

_TEXT = """\
This is the game `{name}` of [OpenSpiel](https://openspiel.readthedocs.io/en/latest/games.html) \
{version}. The `view` is the state as OpenSpiel prints it, and a move is the name that OpenSpiel \
gives its action. The player with the higher return wins the round.
"""


class OpenSpielGame(Game):
    def __init__(self, game: Any) -> None:
        self._game = game
        self._named: tuple[Any, dict[str, int]] = (None, {})  # The last state, and its actions.

    def start(self, random: Random) -> Any:
        return _after_chance(self._game.new_initial_state(), random)

    def to_move(self, state: Any) -> int:
        return int(state.current_player())

    def legal_moves(self, state: Any) -> list[str]:
        return list(self._actions(state))

    def play(self, state: Any, move: str, random: Random) -> Any:
        return _after_chance(state.child(self._actions(state)[move]), random)

    def outcome(self, state: Any) -> float | None:
        if not state.is_terminal():
            return None
        first, second = state.returns()
        return 0.5 if first == second else float(first > second)

    def view(self, state: Any) -> str:
        return str(state)

    def _actions(self, state: Any) -> dict[str, int]:
        """By their names. Where those do not tell them apart, each begins with its number."""
        if self._named[0] is not state:
            actions = state.legal_actions()
            names = [" ".join(state.action_to_string(each).split()) for each in actions]
            if len(set(names)) < len(names) or not all(0 < len(n) <= MAX_MOVE for n in names):
                numbered = zip(actions, names, strict=True)
                names = [f"{action} {name}"[:MAX_MOVE].strip() for action, name in numbered]
            self._named = (state, dict(zip(names, actions, strict=True)))
        return self._named[1]


class OpenSpielRules(Rules):
    def play_out(self, state: Any, random: Random) -> float:
        """Naming every legal action would take most of a playout's time."""
        state = state.clone()
        for _ in range(self.max_moves):
            score = self.game.outcome(state)
            if score is not None:
                return score
            state.apply_action(random.choice(state.legal_actions()))
            _after_chance(state, random)
            self._on_move()
        return 0.5


def load_openspiel(
    definition: Definition, max_moves: int, on_move: Callable[[], None]
) -> tuple[Rules, Heading]:
    name, version = definition.label.removeprefix(OPENSPIEL), openspiel_version()
    if version != definition.openspiel_version:
        message = f"This machine has OpenSpiel {version}, not {definition.openspiel_version}."
        raise BrokenRules("loads", message)
    game = _load(name)
    reason = _why_unfit(game.get_type(), game.num_players())
    if reason:
        raise _unfit(name, reason)
    rules = OpenSpielRules(OpenSpielGame(game), definition.label, max_moves, on_move)
    return rules, Heading(game.get_type().long_name, _TEXT.format(name=name, version=version))


def _load(name: str) -> Any:
    short_name = name.partition("(")[0]
    kinds = {kind.short_name: kind for kind in pyspiel.registered_games()}
    if short_name not in kinds:
        close = difflib.get_close_matches(short_name.lower(), kinds, n=1)
        cure = f" Did you mean {close[0]}?" if close else ""
        raise BrokenRules("loads", f"OpenSpiel has no game '{printable(short_name)}'.{cure}")
    try:
        return pyspiel.load_game(name)
    except Exception as error:  # Its C++ exceptions arrive as several kinds.
        said = printable(" ".join(str(error).split()), 300)
        raise BrokenRules("loads", f"OpenSpiel cannot load {printable(name)}: {said}") from None


def _why_unfit(kind: Any, players: int) -> str | None:
    if players != 2:
        return "is for one player" if players == 1 else f"is for {players} players"
    if kind.dynamics != pyspiel.GameType.Dynamics.SEQUENTIAL:
        return "has simultaneous moves"
    if kind.information != pyspiel.GameType.Information.PERFECT_INFORMATION:
        return "has secrets"
    if kind.chance_mode == pyspiel.GameType.ChanceMode.SAMPLED_STOCHASTIC:
        return "rolls its dice out of the referee's sight"
    return None


def _unfit(name: str, reason: str) -> BrokenRules:
    return BrokenRules(
        "loads",
        f"OpenSpiel's {printable(name)} {reason}. Gamehall takes games for two players who move "
        "in turns and see everything.",
    )


def _after_chance(state: Any, random: Random) -> Any:
    """This changes `state`."""
    while state.is_chance_node():
        actions, weights = zip(*state.chance_outcomes(), strict=True)
        state.apply_action(random.choices(actions, weights)[0])
    return state
