"""Two bots, pair of rounds after pair of rounds, until it is clear which is stronger."""

import hashlib
from collections import Counter
from collections.abc import Callable

import msgspec
import structlog

from gamehall.contest.game import Game, ScheduledMatch
from gamehall.contest.player import MatchPlayer
from gamehall.contest.results import MatchResult, RoundFault
from gamehall.contest.series import Series
from gamehall.errors import GamehallError
from gamehall.ranking.pairing import derived_number
from gamehall.ranking.sprt import SequentialTest
from gamehall.submissions.entrants import Entrant
from gamehall.text import printable

log = structlog.get_logger()

_EXACT_UP_TO = 50_000


class DistinctCount:
    """Exact up to a bound. Beyond it, an estimate from a sample of that size."""

    def __init__(self, exact_up_to: int = _EXACT_UP_TO) -> None:
        self._bound, self._one_in = exact_up_to, 1
        self._sample: set[int] = set()

    def add(self, item: bytes) -> None:
        number = int.from_bytes(hashlib.blake2b(item, digest_size=8).digest())
        if number % self._one_in == 0:
            self._sample.add(number)
        if len(self._sample) > self._bound:
            self._one_in *= 2
            self._sample = {each for each in self._sample if each % self._one_in == 0}

    def __len__(self) -> int:
        return len(self._sample) * self._one_in


class Duel:
    def __init__(
        self,
        game: Game,
        entrants: tuple[Entrant, Entrant],
        test: SequentialTest,
        *,
        most_rounds: int,
        seed: int,
    ) -> None:
        self.game = game
        self.entrants = entrants
        self.most_rounds = most_rounds
        self.seed = seed
        self.test = test
        self.series = Series[MatchResult](test, has_draws=game.facts.has_draws)
        self.faults = [Counter[str](), Counter[str]()]  # Of each bot, by column.
        self.distinct = DistinctCount()  # Of the rounds.
        self.played_out = 0  # Rounds that were not forfeited unplayed.

    @property
    def names(self) -> tuple[str, str]:
        return self.entrants[0].name, self.entrants[1].name

    @property
    def rounds(self) -> int:
        return 2 * self.series.pairs

    async def play(self, player: MatchPlayer, on_pair: Callable[[], None]) -> None:
        async def play_pair(number: int) -> MatchResult:
            match = ScheduledMatch(
                id=number + 1,
                entrants=self.entrants,
                rounds=2,
                openings=self.game.match.openings,
                seed=derived_number(self.seed, "pair", number),
            )
            return await player.play(match)

        def note_pair(pair: MatchResult) -> None:
            for each in pair.rounds:
                self.distinct.add(msgspec.json.encode((each.opening, each.turns)))
                self.played_out += 1
            for fault in pair.faults:
                self._note_fault(fault, pair.outputs[fault.player - 1])
            on_pair()

        await self.series.play(
            play_pair, note_pair, most_pairs=self.most_rounds // 2, at_once=player.capacity
        )

    def _note_fault(self, fault: RoundFault, output: str) -> None:
        name, counts = self.names[fault.player - 1], self.faults[fault.player - 1]
        if fault.is_absence and self.series.pairs == 1:  # A bot that never starts is a slip.
            said = "".join(f"\n  {printable(line)}" for line in output.splitlines())
            raise GamehallError(f"{name} cannot play. {fault.hint}{said}")
        counts[fault.column] += 1
        if counts[fault.column] == 1:
            hint = {"hint": fault.hint} if fault.hint else {}
            log.warning("fault", bot=name, message=fault.message, **hint)
