"""Playing the matches of a plan that have no result yet."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial

import trio

from gamehall.contest import records
from gamehall.contest.game import ScheduledMatch
from gamehall.contest.player import MatchPlayer
from gamehall.contest.tournament.adaptive import AdaptiveSchedule, seconds_played
from gamehall.contest.tournament.plan import Plan
from gamehall.contest.tournament.progress import TournamentProgress
from gamehall.contest.tournament.store import StoringScorer, TournamentStore
from gamehall.errors import GamehallError
from gamehall.lifecycle import ServerFailure
from gamehall.ranking.pairing import Pairing, Schedule, derived_number
from gamehall.submissions.entrants import Entrant
from gamehall.text import counted

_MAX_GIVEN_UP = 5  # In a row. Then the trouble is not with single matches.
_POLL = 0.5  # Seconds between two looks for more room, which a new worker may bring.

NextPairing = Callable[[], Awaitable[Pairing | None]]


class Dispatcher:
    def __init__(
        self,
        plan: Plan,
        entrants: Sequence[Entrant],
        store: TournamentStore,
        player: MatchPlayer,
        progress: TournamentProgress,
        *,
        live: bool,
    ) -> None:
        """With `live`, spectators are reading the rounds from the records."""
        self._plan = plan
        self._entrants = {entrant.name: entrant for entrant in entrants}
        self._store = store
        self._player = player
        self._progress = progress
        self._live = live
        self._undecided: set[int] = set()  # The matches that take up the player's room.
        self._room_made = trio.Event()
        self._given_up: list[str] = []  # For each such match, the reason.
        self._given_up_in_a_row = 0

    async def run(self) -> None:
        schedule = Schedule(self._plan.lineup, self._store.outcomes)
        for wave in schedule.waves():
            self._progress.expect(schedule.expected)
            await self._play_all(self._unplayed(wave))
        if self._plan.format == "adaptive":
            await self._play_all(await self._chosen_adaptively())

    def _unplayed(self, wave: Iterable[Pairing]) -> NextPairing:
        waiting = iter([each for each in wave if each.id not in self._store.outcomes])

        async def next_pairing() -> Pairing | None:
            return next(waiting, None)

        return next_pairing

    async def _chosen_adaptively(self) -> NextPairing:
        seconds_used = seconds_played(await self._store.matches.read(records.playing_times))
        adaptive = AdaptiveSchedule(self._plan, self._store.outcomes, seconds_used)

        async def next_pairing() -> Pairing | None:
            pairing = await adaptive.next()
            self._progress.expect(adaptive.expected)
            return pairing

        return next_pairing

    async def _play_all(self, next_pairing: NextPairing) -> None:
        """A match is chosen only when there is room, so that the choice knows the most."""
        async with trio.open_nursery() as nursery:
            while True:
                await self._wait_for_room()
                if self._given_up_in_a_row >= _MAX_GIVEN_UP:
                    break
                pairing = await next_pairing()
                if pairing is None:
                    break
                self._undecided.add(pairing.id)
                nursery.start_soon(self._play, pairing)
        if self._given_up:
            raise GamehallError(
                f"{counted(len(self._given_up), 'match', 'matches')} could not be played, "
                f"through no fault of the bots: {self._given_up[0]}\n"
                "Nothing of that was scored. When it is put right, the same command resumes."
            )

    async def _wait_for_room(self) -> None:
        while len(self._undecided) >= self._player.capacity:
            self._room_made = trio.Event()
            with trio.move_on_after(_POLL):
                await self._room_made.wait()

    def _make_room(self, pairing: Pairing) -> None:
        self._undecided.discard(pairing.id)
        self._room_made.set()

    async def _play(self, pairing: Pairing) -> None:
        def new_scorer() -> StoringScorer:
            on_decided = partial(self._make_room, pairing)
            return StoringScorer(self._store, pairing, on_decided, live=self._live)

        async def note_failure(reason: str) -> None:
            await self._store.note(f"A try at match {pairing.id} was not scored: {reason}")

        try:
            outputs = await self._player.stream(self._scheduled(pairing), new_scorer, note_failure)
        except ServerFailure:
            raise
        except GamehallError as error:
            self._given_up.append(str(error))
            self._given_up_in_a_row += 1
        else:
            self._given_up_in_a_row = 0
            self._store.keep_outputs(pairing.id, outputs)
            self._progress.advance(pairing, self._store.outcomes[pairing.id])
        finally:
            self._make_room(pairing)

    def _scheduled(self, pairing: Pairing) -> ScheduledMatch:
        first, second = pairing.players
        return ScheduledMatch(
            id=pairing.id,
            entrants=(self._entrants[first], self._entrants[second]),
            rounds=self._plan.match["rounds"],
            openings=self._plan.match["openings"],
            seed=derived_number(self._plan.seed, "match", pairing.id),
        )
