"""Analysis in words, for a terminal."""

from collections.abc import Iterator

from arena.analysis.review import chance_of
from arena.analysis.stored import RoundAnalysis, TurnAnalysis
from arena.bots.evaluation import Evaluation
from arena.match.results import MatchRecord, RoundRecord, other
from arena.rules.drawing import draw_board
from arena.rules.position import Cell, Outcome, cell_text
from gamehall.text import counted, printable

TURN_COLUMNS = ("turn", "player", "step", "exclusion", "before the turn", "remark")


def start_text(size: int, evaluation: Evaluation) -> str:
    if proof := evaluation.proof:
        turns = counted(proof.turns, "turn")
        verb = "wins" if proof.outcome is Outcome.WIN else "loses"
        finding = f"the first player {verb} within {turns}. This is proven"
    else:
        chance = chance_of(evaluation)
        finding = f"nothing is proven. The first player's chance is about {chance:.0%}"
    best, searched = _turn_text(*evaluation.best), counted(evaluation.nodes, "position")
    return f"On {size}x{size} {finding}.\nBest turn: {best} ({searched} searched)."


def match_heading(match: MatchRecord) -> str:
    first, second = map(printable, match.players)
    return (
        f"Match {match.id}: {first} (1) against {second} (2). "
        "A percentage is player 1's estimated chance; a win is proven."
    )


def round_heading(record: RoundRecord) -> str:
    winner = f"won by player {record.winner}" if record.winner else "won by nobody"
    how = {"stuck": winner, "fault": f"{winner} after a fault", "aborted": "cut short"}
    return f"Round {record.number}, {how[record.ending]}, {counted(len(record.turns), 'turn')}"


def turn_rows(record: RoundRecord, analysis: RoundAnalysis) -> Iterator[tuple[object, ...]]:
    for number, (played, turn) in enumerate(zip(record.turns, analysis.turns, strict=True), 1):
        yield number, turn.player, *map(cell_text, played), _standing(turn), _remark(turn)


def turning_point(record: RoundRecord, size: int, analysis: RoundAnalysis) -> str | None:
    """The board before the last turn that threw a proven win away."""
    thrown = [index for index, turn in enumerate(analysis.turns) if turn.threw_win]
    if not thrown:
        return None
    turn = analysis.turns[thrown[-1]]
    position = list(record.positions(size))[thrown[-1]]
    marks = {turn.best.move: "S", turn.best.exclude: "X"}
    return (
        f"At turn {thrown[-1] + 1} player {turn.player} could have won by stepping to S and "
        f"excluding X:\n{draw_board(position, turn.player, marks=marks, colour=True)}"
    )


def _standing(turn: TurnAnalysis) -> str:
    if turn.result is None:
        return f"{turn.evaluation:.0%}"
    winner = turn.player if turn.result is Outcome.WIN else other(turn.player)
    return f"{winner} wins within {turn.turns}"


def _remark(turn: TurnAnalysis) -> str:
    if not turn.better:
        return ""
    better = f"better: {_turn_text(turn.best.move, turn.best.exclude)}"
    return f"threw away a proven win; {better}" if turn.threw_win else better


def _turn_text(step: Cell, exclusion: Cell) -> str:
    return f"step to {cell_text(step)}, exclude {cell_text(exclusion)}"
