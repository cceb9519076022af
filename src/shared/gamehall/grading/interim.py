"""What is known of a submission while it is still being checked, or meeting the levels."""

from collections.abc import Callable, Mapping, Sequence

import trio
from msgspec import Struct
from msgspec.structs import replace

from gamehall.check.verdicts import Verdict
from gamehall.contest.level_matches import LevelResult
from gamehall.grading import scores
from gamehall.grading.exercise import Score


class Interim(Struct, frozen=True):
    """Each mapping is by part."""

    decided: Mapping[str, Score] = {}
    # Of a check that is under way. A later trial can still put a fault down to another scenario.
    verdicts: Mapping[str, Sequence[Verdict]] = {}
    playing: Mapping[str, str] = {}  # How it stands against a level that is not decided yet.
    pairs_played: int = 0
    pairs_left: int = 0  # An estimate, as the next one is.
    seconds_left: float | None = None


OnInterim = Callable[[Interim], None]


class InterimReporter:
    """Gathers the news about one submission, and passes on all that is known after each."""

    def __init__(self, on_interim: OnInterim) -> None:
        self._on_interim = on_interim
        self._known = Interim()
        self._levels_began = trio.current_time()

    def verdicts_so_far(self, part: str, verdicts: Sequence[Verdict]) -> None:
        self._report(replace(self._known, verdicts={**self._known.verdicts, part: verdicts}))

    def checked(self, part: str, score: Score) -> None:
        known = self._known
        others = {name: verdicts for name, verdicts in known.verdicts.items() if name != part}
        self._report(replace(known, decided={**known.decided, part: score}, verdicts=others))

    def levels_begin(self) -> None:
        self._levels_began = trio.current_time()

    def levels_so_far(self, results: Mapping[str, LevelResult]) -> None:
        decided = dict(self._known.decided)
        playing = {}
        for level, result in results.items():
            if result.pairs_left == 0:
                decided[level] = scores.level_score(level, result)
            elif result.pairs:
                playing[level] = f"{scores.rounds_won(result)} so far."
        played = sum(len(each.pairs) for each in results.values())
        left = sum(each.pairs_left for each in results.values())
        # The first pairs against all levels are played side by side, so one alone says too little.
        has_pace = all(each.pairs for each in results.values())
        seconds = (trio.current_time() - self._levels_began) * left / played if has_pace else None
        self._report(Interim(decided, {}, playing, played, left, seconds))

    def _report(self, known: Interim) -> None:
        self._known = known
        self._on_interim(known)
