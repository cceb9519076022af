"""Judging each turn of a round by the positions before and after it."""

from collections.abc import Callable
from random import Random

from arena.analysis.stored import BestTurn, RoundAnalysis, TurnAnalysis
from arena.bots.budget import Budget
from arena.bots.evaluation import Evaluation, Proof
from arena.bots.levels import MAX_ENGINE_SIZE, require_level
from arena.bots.search import search
from arena.match.results import RoundRecord
from arena.rules.position import Outcome, Position, Turn

Judge = Callable[[Position], Evaluation]

CLEAR_LOSS = 0.15  # The drop in the chance of winning from which a better turn is shown.
_DOUBT = 0.01  # How far an estimate stays from 0 and 1, which are kept for proofs.


def make_judge(size: int, budget: Budget, *, use_engine: bool = True) -> Judge:
    """Without the engine, or on too large a board, `search` judges, which proves nothing."""
    if size > MAX_ENGINE_SIZE or not use_engine:
        return lambda position: search(position, budget, Random(0))
    require_level("strong")
    from arena.bots.engine.driver import Engine

    engine = Engine()
    return lambda position: engine.solve(position, budget)


def chance_of(evaluation: Evaluation) -> float:
    if evaluation.proof:
        return float(evaluation.proof.outcome is Outcome.WIN)
    return min(max(evaluation.chance, _DOUBT), 1 - _DOUBT)


def review_round(record: RoundRecord, size: int, judge: Judge) -> RoundAnalysis:
    """Works from the last turn back, since a turn into a proven loss is itself a proven win."""
    if not record.turns:
        return RoundAnalysis([])
    *positions, last = record.positions(size)
    outcome = last.outcome()
    after = Evaluation(record.turns[-1], 0, 0, Proof(outcome, 0)) if outcome else judge(last)
    analyses = []
    for index in reversed(range(len(positions))):
        played = record.turns[index]
        before = _with_hindsight(judge(positions[index]), played, after)
        analyses.append(_compare(record.mover(index), played, before, after))
        after = before
    return RoundAnalysis(analyses[::-1])


def _proves(evaluation: Evaluation, outcome: Outcome) -> bool:
    return evaluation.proof is not None and evaluation.proof.outcome is outcome


def _with_hindsight(before: Evaluation, played: Turn, after: Evaluation) -> Evaluation:
    if after.proof and after.proof.outcome is Outcome.LOSS:
        proof = Proof(Outcome.WIN, after.proof.turns + 1)
        if before.proof is None or proof.turns <= before.proof.turns:
            return before._replace(best=played, proof=proof)
    return before


def _compare(player: int, played: Turn, before: Evaluation, after: Evaluation) -> TurnAnalysis:
    chance = chance_of(before)
    lost_chance = chance - (1 - chance_of(after))
    return TurnAnalysis(
        player=player,
        evaluation=round(chance if player == 1 else 1 - chance, 3),
        result=before.proof.outcome if before.proof else None,
        turns=before.proof.turns if before.proof else None,
        best=BestTurn(*before.best),
        better=before.best != played and lost_chance >= CLEAR_LOSS,
        threw_win=_proves(before, Outcome.WIN) and _proves(after, Outcome.WIN),
    )
