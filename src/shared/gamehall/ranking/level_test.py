"""Whether a bot beats a level, from as few pairs of rounds as the error rates allow.

Most bots are far stronger or far weaker than a level, so this test is made to be quick for them.
It is a test by betting. One gambler bets on the bot before each pair, at odds that are fair if the
bot is just as strong as the level. He can then multiply his money by 100 only once in 100 tries,
whenever he stops (Ville's inequality). So if he does, the bot passes. Another bets against the bot,
at odds that are fair if it is stronger by `lead`. If he multiplies his money by 50, the bot fails.

This assumes nothing about the two rounds of a pair, so it also holds for a bot whose crashes lose
both at once. `counts` run from the worst result of a pair to the best, as in `sprt`.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from gamehall.ranking.sprt import Decision, expected_score

FALSE_PASSES = 0.01  # Of bots that are no stronger than the level.
FALSE_FAILURES = 0.02  # Of bots that have the lead.
LEAD = 150  # Elo.
# Dice let the weaker player win often, so even perfect play may not lead by 150. A bot that is near
# the level then takes twice as many pairs. `MAX_PAIRS` are just enough for this lead, so it fails
# about once in 50 tries, and once in 20 with a crash in every fifth pair.
LEAD_WITH_DICE = 100
MAX_PAIRS = 250  # A bot that is undecided by then fails. Fewer would fail too many that crash.

# So many pairs confirm what another level's result has suggested, if each round of them agrees.
# By chance, 8 rounds are all won once in 256 tries, and with `LEAD` 4 are all lost once in 129.
PAIRS_TO_CONFIRM_PASS = 4
PAIRS_TO_CONFIRM_FAILURE = 2

# A gambler splits his money into equal purses, and each time risks this share of each. The bold
# purse grows fastest when the bot is far from the level, and the careful one when it is near.
_STAKES = (1.0, 0.7, 0.4)


class LevelTest(NamedTuple):
    expected: Literal["pass", "failure", "nothing"] = "nothing"
    lead: float = LEAD

    def decision(self, counts: Sequence[float]) -> Decision:
        """It is "H1" if the bot passes, and "H0" if it fails."""
        pairs = sum(counts)
        stronger = expected_score(self.lead)
        # A confirmation can be wrong too, so the gambler gets only the rest of the error rate.
        false_passes, false_failures = FALSE_PASSES, FALSE_FAILURES
        if self.expected == "pass":
            if counts[-1] == pairs >= PAIRS_TO_CONFIRM_PASS:
                return "H1"
            false_passes -= 0.5 ** (2 * PAIRS_TO_CONFIRM_PASS)
        if self.expected == "failure":
            if counts[0] == pairs >= PAIRS_TO_CONFIRM_FAILURE:
                return "H0"
            false_failures -= (1 - stronger) ** (2 * PAIRS_TO_CONFIRM_FAILURE)
        if _money(counts, fair_score=0.5) >= 1 / false_passes:
            return "H1"
        if _money(counts[::-1], fair_score=1 - stronger) >= 1 / false_failures:
            return "H0"
        return None

    def likely_pairs(self, counts: Sequence[int]) -> int:
        """How many pairs it takes in all, if the results go on as they began."""
        played = sum(counts)
        for pairs in range(played, MAX_PAIRS):
            if self.decision([count * pairs / played for count in counts]) is not None:
                return pairs
        return MAX_PAIRS


def _money(counts: Sequence[float], fair_score: float) -> float:
    """What has become of 1, bet on high scores. A score of 0 loses the whole stake."""
    scores = [index / (len(counts) - 1) for index in range(len(counts))]
    purses = [
        math.prod(
            (1 - stake + stake * score / fair_score) ** count
            for score, count in zip(scores, counts, strict=True)
        )
        for stake in _STAKES
    ]
    return float(sum(purses) / len(purses))
