"""What a duel has shown, as JSON and in words."""

from collections.abc import Iterator

from arena.tournament.duel import Duel
from gamehall.ranking.sprt import elo_difference
from gamehall.text import counted

_FEW_DISTINCT = 0.8


def as_data(duel: Duel) -> dict[str, object]:
    difference, test = elo_difference(duel.pairs), duel.test
    return {
        "a": duel.players[0],
        "b": duel.players[1],
        "seed": duel.settings.seed,
        "rounds": duel.rounds,
        "distinct_rounds": _distinct(duel),
        "score": duel.score,
        "pairs": dict(zip(("lost", "split", "won"), duel.pairs, strict=True)),
        "faults": duel.faults,
        "elo": difference and round(difference.elo, 2),
        "error": difference and round(difference.error, 2),
        "rough": difference and difference.rough,
        **test._asdict(),
        "llr": round(test.llr(duel.pairs), 3),
        "bounds": [round(bound, 3) for bound in test.bounds],
        "decision": duel.decision,
    }


def elo_text(duel: Duel) -> str:
    difference = elo_difference(duel.pairs)
    return "unknown" if difference is None else f"{difference.elo:+.1f} ± {difference.error:.1f}"


def in_words(duel: Duel) -> Iterator[str]:
    first, second = duel.players
    if (difference := elo_difference(duel.pairs)) is None:
        yield "No pair of rounds was finished, so nothing is known."
        return
    lost, split, won = duel.pairs
    score = f"{duel.score[0]:,}-{duel.score[1]:,}"
    yield f"{first} against {second}: {score} (seed {duel.settings.seed})"
    yield f"Rounds: {duel.rounds:,}, of which {_distinct(duel):,} distinct"
    yield f"Pairs:  {won:,} won, {split:,} split, {lost:,} lost"
    rough = "; rough, as the pairs are too few or too alike" if difference.rough else ""
    yield f"Elo:    {elo_text(duel)} (95%{rough})"
    test, (lower, upper) = duel.test, duel.test.bounds
    yield (
        f"Test:   {test.elo0:g} against {test.elo1:g} Elo, LLR {test.llr(duel.pairs):.2f} "
        f"(decides at {lower:.2f} and {upper:.2f})"
    )
    for name, faults in zip(duel.players, duel.faults, strict=True):
        if faults:
            kinds = ", ".join(f"{kind.replace('_', ' ')} {n:,}" for kind, n in faults.most_common())
            yield f"Faults of {name}: {kinds}"
    if (repeats := duel.played_out - _distinct(duel)) > (1 - _FEW_DISTINCT) * duel.played_out:
        yield f"Warning: {counted(repeats, 'round')} repeated an earlier one. {_cure(duel)}"
    yield f"\n{_verdict(duel)}"


def _distinct(duel: Duel) -> int:
    return min(len(duel.distinct), duel.played_out)


def _cure(duel: Duel) -> str:
    if duel.settings.openings == "fixed":
        return "Repeats are no new evidence: use --openings random."
    return "A larger --size has more openings."


def _verdict(duel: Duel) -> str:
    (first, second), test = duel.players, duel.test
    if duel.decision == "H1":
        claim = "stronger than" if test.elo0 == 0 else f"more than {test.elo0:+g} Elo from"
        return f"H1 accepted: {first} is {claim} {second}."
    if duel.decision == "H0":
        claim = f"{test.elo1:g} Elo stronger than" if test.elo1 else "as strong as"
        return f"H0 accepted: {first} is not {claim} {second}."
    return f"Undecided after {counted(duel.rounds, 'round')}. More --rounds may tell."
