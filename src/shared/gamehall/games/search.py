"""The levels: one Monte Carlo tree search (UCT), with a fixed number of playouts for each.

A node stands for a sequence of moves, and not for a state. Each playout replays its moves with
fresh dice, so chance needs no nodes of its own, and the search never learns the round's real dice.
"""

import math
from dataclasses import dataclass, field
from random import Random
from typing import Any

from gamehall.games.rules import Rules

_EXPLORATION = 0.8  # For scores from 0 to 1.


@dataclass(slots=True)
class _Node:
    visits: int = 0
    score: float = 0.0  # The sum, for the side that made the move to this node.
    # By side and move, since the dice may decide whose turn it is.
    children: dict[tuple[int, str], "_Node"] = field(default_factory=dict)


def choose_move(rules: Rules, state: Any, playouts: int | None, random: Random) -> str:
    """Without `playouts`, any legal move is as likely as another."""
    moves = rules.legal_moves(state)
    if playouts is None or len(moves) == 1:
        return random.choice(moves)
    root = _Node()
    for _ in range(playouts):
        _grow(rules, root, state, random)
    (_, move), _ = max(root.children.items(), key=lambda item: (item[1].visits, item[1].score))
    return move


def _grow(rules: Rules, root: _Node, state: Any, random: Random) -> None:
    """Follow the tree to a move that is new to it, play on at random, and count the result."""
    node = root
    path: list[tuple[int, _Node]] = []
    while rules.outcome(state) is None:
        side = rules.to_move(state)
        move = _most_promising(node, side, rules.legal_moves(state), random)
        node = node.children.setdefault((side, move), _Node())
        path.append((side, node))
        state = rules.play(state, move, random)
        if node.visits == 0:
            break
    score = rules.play_out(state, random)
    root.visits += 1
    for side, node in path:
        node.visits += 1
        node.score += score if side == 0 else 1 - score


def _most_promising(node: _Node, side: int, moves: list[str], random: Random) -> str:
    untried = [move for move in moves if (side, move) not in node.children]
    if untried:
        return random.choice(untried)
    log_visits = math.log(node.visits)

    def upper_bound(move: str) -> float:
        child = node.children[side, move]
        return child.score / child.visits + _EXPLORATION * math.sqrt(log_visits / child.visits)

    return max(moves, key=upper_bound)
