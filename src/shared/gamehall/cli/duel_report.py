"""What a duel has shown, as JSON and in words."""

from collections.abc import Iterator

from gamehall.contest.duel import Duel
from gamehall.ranking.sprt import elo_difference
from gamehall.text import counted

_FEW_DISTINCT = 0.8


def as_data(duel: Duel) -> dict[str, object]:
    series, test = duel.series, duel.test
    difference = elo_difference(series.counts)
    return {
        "a": duel.names[0],
        "b": duel.names[1],
        "seed": duel.seed,
        "rounds": duel.rounds,
        "distinct_rounds": _distinct(duel),
        "score": [series.won, series.lost],
        "draws": series.drawn,
        "pairs": _pairs(duel),
        "faults": duel.faults,
        "elo": None if difference is None else round(difference.elo, 2),
        "error": None if difference is None else round(difference.error, 2),
        "rough": None if difference is None else difference.rough,
        **test._asdict(),
        "llr": round(test.llr(series.counts), 3),
        "bounds": [round(bound, 3) for bound in test.bounds],
        "decision": series.decision,
    }


def elo_text(duel: Duel) -> str:
    difference = elo_difference(duel.series.counts)
    return "unknown" if difference is None else f"{difference.elo:+.1f} ± {difference.error:.1f}"


def in_words(duel: Duel) -> Iterator[str]:
    series, test = duel.series, duel.test
    difference = elo_difference(series.counts)
    if difference is None:
        yield "No pair of rounds was finished, so nothing is known."
        return
    first, second = duel.names
    drawn = f", {series.drawn:,} drawn" if series.drawn else ""
    yield f"{first} against {second}: {series.won:,}-{series.lost:,}{drawn} (seed {duel.seed})"
    yield f"Rounds: {duel.rounds:,}, of which {_distinct(duel):,} distinct"
    pairs = _pairs(duel)
    yield f"Pairs:  {pairs['won']:,} won, {pairs['split']:,} split, {pairs['lost']:,} lost"
    rough = "; rough, as the pairs are too few or too alike" if difference.rough else ""
    yield f"Elo:    {elo_text(duel)} (95%{rough})"
    lower, upper = test.bounds
    yield (
        f"Test:   {test.elo0:g} against {test.elo1:g} Elo, LLR {test.llr(series.counts):.2f} "
        f"(decides at {lower:.2f} and {upper:.2f})"
    )
    for name, faults in zip(duel.names, duel.faults, strict=True):
        if faults:
            kinds = ", ".join(f"{kind.replace('_', ' ')} {n:,}" for kind, n in faults.most_common())
            yield f"Faults of {name}: {kinds}"
    if _distinct(duel) < _FEW_DISTINCT * duel.played_out:
        repeats = counted(duel.played_out - _distinct(duel), "round")
        yield f"Warning: {repeats} repeated an earlier one. {_cure(duel)}"
    yield f"\n{_verdict(duel)}"


def _pairs(duel: Duel) -> dict[str, int]:
    counts = duel.series.counts
    middle = len(counts) // 2
    return {"lost": sum(counts[:middle]), "split": counts[middle], "won": sum(counts[middle + 1 :])}


def _distinct(duel: Duel) -> int:
    return min(len(duel.distinct), duel.played_out)


def _cure(duel: Duel) -> str:
    if duel.game.match.openings == "fixed":
        return "Repeats are no new evidence: use --openings random."
    return "A larger board, or a longer game, has more openings."


def _verdict(duel: Duel) -> str:
    first, second = duel.names
    test = duel.test
    if duel.series.decision == "H1":
        claim = "stronger than" if test.elo0 == 0 else f"more than {test.elo0:+g} Elo from"
        return f"H1 accepted: {first} is {claim} {second}."
    if duel.series.decision == "H0":
        claim = f"{test.elo1:g} Elo stronger than" if test.elo1 else "as strong as"
        return f"H0 accepted: {first} is not {claim} {second}."
    return f"Undecided after {counted(duel.rounds, 'round')}. More --rounds may tell."
