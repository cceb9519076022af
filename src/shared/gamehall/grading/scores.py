"""From evidence to a share of a part's points, with the words that explain it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from gamehall.check.verdicts import Status, Verdict, tally
from gamehall.contest.class_matches import ClassMatch
from gamehall.contest.graded_pairs import GradedPair
from gamehall.contest.level_matches import LevelResult
from gamehall.grading.exercise import GradedMatch, Score
from gamehall.ranking.ratings import Meeting
from gamehall.ranking.strength import class_shares
from gamehall.text import counted

NOT_PLAYED = Score(0, "It did not play, since it does not start or does not answer.")
_FAULTS_SHOWN = 3


class _Participation(NamedTuple):
    pair: GradedPair
    player: int  # The side of the graded bot.
    by_twin: bool = False


def check_score(verdicts: Sequence[Verdict], uncounted: Collection[str]) -> Score:
    """Each scenario weighs the same. One that chance left out costs nothing."""
    relevant = [each for each in verdicts if each.scenario not in uncounted]
    lost = sum(each.status is Status.FAILED or each.hindered for each in relevant)
    return Score(1 - lost / len(relevant), f"{tally(verdicts)}.", verdicts)


def rounds_won(result: LevelResult) -> str:
    text = f"Won {sum(pair.score[0] for pair in result.pairs)} of {2 * len(result.pairs)} rounds"
    if drawn := sum(pair.draws for pair in result.pairs):
        text += f", and drew {drawn}"
    return text


def level_score(level: str, result: LevelResult) -> Score:
    played = [_Participation(pair, player=1) for pair in result.pairs]
    matches = [_graded_match(each, level) for each in played]
    summary = rounds_won(result)
    if result.beats:
        summary += ". That beats the level, with 99% confidence."
    elif sum(own - levels for own, levels in (pair.points for pair in result.pairs)) > 0:
        summary += ". That is a lead, but too small a one to rule out luck."
    else:
        summary += ". That is too few to beat the level."
    return Score(float(result.beats), summary, details=_first_faults(played), matches=matches)


def class_scores(
    twins: Mapping[str, Sequence[str]], matches: Sequence[ClassMatch]
) -> dict[str, Score]:
    """By `Program.key`. `twins` has the key of every student's program, by its behaviour."""
    behaviours = sorted(twins)
    number_of = {behaviour: number for number, behaviour in enumerate(behaviours)}
    meetings = []
    matches_of: defaultdict[str, list[ClassMatch]] = defaultdict(list)
    for match in matches:
        first, second = match.players
        meetings.append(Meeting(number_of[first], number_of[second], *match.pair.points))
        matches_of[first].append(match)
        matches_of[second].append(match)
    shares = class_shares([len(twins[each]) for each in behaviours], meetings)

    scores = {}
    for behaviour, (share, relative, rating) in zip(behaviours, shares, strict=True):
        summary = (
            f"Rated {round(rating.elo):+d} ± {rating.high - rating.elo:.0f} after "
            f"{counted(2 * len(matches_of[behaviour]), 'round')}, it would win {share:.0%} of its "
            f"rounds against the class, and the best bot {share / relative:.0%}."
        )
        for program in twins[behaviour]:
            played = [_participation(each, behaviour, program) for each in matches_of[behaviour]]
            scores[program] = Score(
                relative,
                summary,
                # What a twin printed is not this student's to read.
                details=_first_faults([each for each in played if not each.by_twin]),
                matches=[_graded_match(each, "") for each in played],
            )
    return scores


def _participation(match: ClassMatch, behaviour: str, program: str) -> _Participation:
    side = match.players.index(behaviour)
    return _Participation(match.pair, side + 1, by_twin=match.programs[side] != program)


def _graded_match(played: _Participation, opponent: str) -> GradedMatch:
    pair, player = played.pair, played.player
    won = pair.score[player - 1]
    return GradedMatch(
        id=pair.match,
        player=player,
        opponent=opponent,
        won=won,
        lost=2 - won - pair.draws,
        drawn=pair.draws,
        lost_by_fault=sum(fault.rounds_lost for fault in pair.faults if fault.player == player),
        by_twin=played.by_twin,
    )


def _first_faults(played: Sequence[_Participation]) -> list[str]:
    """The bot's first fault of each kind, with what it sent and printed.

    Only a match's first fault counts, since a later one is often its consequence.
    """
    texts: dict[str, str] = {}
    for pair, player, _ in played:
        fault = next((each for each in pair.faults if each.player == player), None)
        if fault is not None and fault.kind not in texts:
            title = f"Match {pair.match}: {fault.message}"
            lines = [title, fault.hint, fault.received, pair.outputs[player - 1]]
            texts[fault.kind] = "\n".join(line for line in lines if line)
    return list(texts.values())[:_FAULTS_SHOWN]
