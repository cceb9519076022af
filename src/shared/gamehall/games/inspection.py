"""One random round in which every call of her code is watched for the usual mistakes."""

import hashlib
import random as shared_random
from collections.abc import Callable
from random import Random
from typing import Any, TypeVar
from xml.etree import ElementTree

from gamehall.games.messages import Inspection
from gamehall.games.rules import BrokenRules, Rules, brief, snapshot

T = TypeVar("T")

_USE_THE_ARGUMENT = (
    "Take all chance from the argument `random` of start and play, and keep nothing on self. "
    "Otherwise the two rounds of a pair get different dice."
)


def inspect_round(rules: Rules, seed: int) -> Inspection:
    """Raises `BrokenRules` for the first mistake."""
    dice, chooser = Random(seed), Random(f"moves/{seed}")
    state = _twice_with_dice(rules, "start", rules.start, dice)
    first_side, moves = rules.to_move(state), 0
    dice_after_start, digest = dice.getstate(), hashlib.sha256()
    while True:
        digest.update(_unchanging(rules, "view", rules.view, state))
        _look_at(rules, state)
        outcome = _twice(rules, "outcome", rules.outcome, state)
        if outcome is not None or moves == rules.max_moves:
            has_dice = dice.getstate() != dice_after_start
            return Inspection(moves, first_side, outcome, has_dice, digest.hexdigest())
        _twice(rules, "to_move", rules.to_move, state)
        move = chooser.choice(_twice(rules, "legal_moves", rules.checked_moves, state))
        digest.update(move.encode())
        state = _play(rules, state, move, dice)
        moves += 1


def _play(rules: Rules, state: Any, move: str, dice: Random) -> Any:
    def play(random: Random) -> Any:
        return _unchanging(rules, "play", lambda state: rules.play(state, move, random), state)

    return _twice_with_dice(rules, "play", play, dice)


def _look_at(rules: Rules, state: Any) -> None:
    _unchanging(rules, "text", rules.text, state)
    if rules.has_svg:
        picture = _unchanging(rules, "svg", rules.svg, state)
        try:
            ElementTree.fromstring(picture)
        except ElementTree.ParseError as error:
            what = f"returned XML that a browser will not show ({error}): {brief(picture)}"
            raise rules.broken("values", "svg", what) from None


def _unchanging(rules: Rules, method: str, call: Callable[[Any], T], state: Any) -> T:
    before = snapshot(state)
    result = call(state)
    if snapshot(state) != before:
        raise rules.broken(
            "unchanged",
            method,
            "changed the state that it was given. Change a copy, and mind the lists inside it: "
            "copy.deepcopy(state) copies those too.",
        )
    return result


def _twice(rules: Rules, method: str, call: Callable[[Any], T], state: Any) -> T:
    result = _unchanging(rules, method, call, state)
    if call(state) != result:
        raise _not_repeatable(rules, method, "for the same state")
    return result


def _twice_with_dice(rules: Rules, method: str, call: Callable[[Random], Any], dice: Random) -> Any:
    same_dice = Random(0)
    same_dice.setstate(dice.getstate())
    shared_before = shared_random.getstate()
    state = call(dice)
    if shared_random.getstate() != shared_before:
        what = f"took chance from the module random. {_USE_THE_ARGUMENT}"
        raise rules.broken("chance", method, what)
    if snapshot(state) != snapshot(call(same_dice)):
        raise _not_repeatable(rules, method, "with the same arguments and the same dice")
    return state


def _not_repeatable(rules: Rules, method: str, when: str) -> BrokenRules:
    return rules.broken("chance", method, f"gave two different results {when}. {_USE_THE_ARGUMENT}")
