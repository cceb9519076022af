"""The one referee of all these games: a round between two seats, and a scheduled match."""

import contextlib
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from gamehall.contest.game import ScheduledMatch, Scorer
from gamehall.contest.results import MatchSummary, Outputs, RoundFault
from gamehall.games.bot_seat import BotSeat, open_bot_seat
from gamehall.games.messages import Position
from gamehall.games.rounds import Ending, PlayedMove, RoundRecord, round_result
from gamehall.games.rules_process import RulesPool, RulesProcess
from gamehall.games.seats import Faulted, LevelSeat, Question, Seat
from gamehall.games.settings import OwnMatchSettings
from gamehall.launch import processes
from gamehall.launch.cores import CoreClaim
from gamehall.launch.launcher import Built, Launcher
from gamehall.lifecycle import map_concurrently
from gamehall.ranking.pairing import derived_number


class Round:
    """A round in play. Player 1 has side 0 in the odd rounds."""

    def __init__(self, rules: RulesProcess, number: int, position: Position) -> None:
        self.number = number
        self.first = 2 - number % 2
        self.moves = [PlayedMove(self._player(side), m, None) for side, m in position.new_moves]
        self.faults: list[RoundFault] = []
        self._rules = rules
        self._position = position

    @property
    def is_over(self) -> bool:
        return self._position.outcome is not None or bool(self.faults)

    @property
    def winner(self) -> int | None:
        """Of a round that is over. It is `None` for a draw, and when both have faults."""
        if self.faults:
            return 3 - self.faults[0].player if len(self.faults) == 1 else None
        if self._position.outcome == 0.5:
            return None
        return self._player(0 if self._position.outcome == 1 else 1)

    @property
    def mover(self) -> int:
        return self._player(self._position.to_move)

    @property
    def question(self) -> Question:
        position = self._position
        last = self.moves[-1] if self.moves else None
        return Question(
            round=self.number,
            you=position.to_move,
            view=bytes(position.view),
            history=[each.move for each in self.moves],
            legal=position.legal,
            moves_again=last is not None and last.player == self.mover and last.seconds is not None,
        )

    async def play_move(self, seats: Mapping[int, Seat]) -> None:
        """Her rules run only between two answers, so they cost no bot any time."""
        try:
            answer = await seats[self.mover].answer(self.question)
        except Faulted as error:
            self.faults.append(error.fault)
            return
        self.moves.append(PlayedMove(self.mover, answer.move, answer.seconds))
        self._position = await self._rules.play(answer.move)

    async def record(self) -> RoundRecord:
        ending: Ending = "max_moves" if self._position.cut_off else "outcome"
        return RoundRecord(
            number=self.number,
            first=self.first,
            moves=self.moves,
            ending="fault" if self.faults else ending,
            winner=self.winner,
            faults=tuple(self.faults),
            frames=await self._rules.film(),
        )

    def _player(self, side: int) -> int:
        return self.first if side == 0 else 3 - self.first


async def begin_round(rules: RulesProcess, number: int, seed: int, opening_moves: int) -> Round:
    """Both rounds of a pair have the same dice and the same opening."""
    position = await rules.begin(derived_number(seed, "pair", (number + 1) // 2), opening_moves)
    return Round(rules, number, position)


@dataclass(frozen=True)
class OwnReferee:
    settings: OwnMatchSettings
    opening_moves: int
    playouts: Mapping[str, int | None]  # By level.
    launcher: Launcher
    pool: RulesPool

    async def play(
        self,
        match: ScheduledMatch,
        programs: tuple[Built, Built],
        core: CoreClaim,
        scorer: Scorer,
    ) -> Outputs:
        settings = replace(
            self.settings, rounds=match.rounds, openings=match.openings, seed=match.seed
        )
        seats: dict[int, Seat] = {}
        bots: dict[int, BotSeat] = {}
        async with self.pool.borrow() as rules, contextlib.AsyncExitStack() as stack:
            await core.vacated()
            processes.keep_to(rules.pid, core.cores)
            for player, built in enumerate(programs, start=1):
                level = built.entrant.level
                if level is None:
                    opening = open_bot_seat(player, built, self.launcher, settings, core.cores)
                    seats[player] = bots[player] = await stack.enter_async_context(opening)
                else:
                    seed = derived_number(match.seed, "level", player)
                    seats[player] = LevelSeat(rules, self.playouts[level], seed)
            started = time.time()
            wins = await self._play_rounds(match, rules, seats, bots, scorer)
            await scorer.decided(_summary(match, settings, started, (wins[1], wins[2])))
            await map_concurrently(BotSeat.end_input, list(bots.values()))
        outputs = {player: bot.output.text() for player, bot in bots.items()}
        return outputs.get(1, ""), outputs.get(2, "")

    async def _play_rounds(
        self,
        match: ScheduledMatch,
        rules: RulesProcess,
        seats: Mapping[int, Seat],
        bots: Mapping[int, BotSeat],
        scorer: Scorer,
    ) -> Counter[int | None]:
        """Returns the rounds that each player has won."""
        opening_moves = self.opening_moves if match.openings == "random" else 0
        wins = Counter[int | None]()
        for number in range(1, match.rounds + 1):
            round_ = await begin_round(rules, number, match.seed, opening_moves)
            while not round_.is_over:
                await round_.play_move(seats)
            if round_.faults:
                await _look_for_other_absence(round_, bots.get(3 - round_.mover))
            is_forfeit = any(fault.is_absence for fault in round_.faults)
            rounds = match.rounds - number + 1 if is_forfeit else 1
            if is_forfeit:
                round_.faults = [replace(each, rounds_lost=rounds) for each in round_.faults]
            for fault in round_.faults:
                await bots[fault.player].stop()
            record = await round_.record()
            await scorer.round_played(round_result(record))
            wins[record.winner] += rounds
            if is_forfeit:
                break
        return wins


async def _look_for_other_absence(round_: Round, other: BotSeat | None) -> None:
    """A bot that would not start must not win by a fault, only because it was never asked."""
    if other is None or other.was_asked:
        return
    try:
        await other.answer(round_.question)
    except Faulted as error:
        if error.fault.is_absence:
            round_.faults = [*(each for each in round_.faults if each.is_absence), error.fault]
    await other.stop()  # The question was not meant for it, and must leave no trace.


def _summary(
    match: ScheduledMatch, settings: OwnMatchSettings, started: float, score: tuple[int, int]
) -> MatchSummary:
    winner = None
    if score[0] != score[1]:
        winner = 1 if score[0] > score[1] else 2
    return MatchSummary(
        id=match.id,
        players=match.names,
        settings=settings,
        started=started,
        ended=time.time(),
        status="finished",
        score=score,
        winner=winner,
    )
