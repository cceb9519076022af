"""Telling each bot's `Pauser` whose turn it is."""

from arena.match.observer import MatchView, Observer
from arena.match.results import RoundRecord
from gamehall.launch.pausing import Pauser


class Pacer(Observer):
    """Passes every event on to `spectator`."""

    def __init__(self, spectator: Observer | None) -> None:
        self.pausers: dict[int, Pauser] = {}  # By player.
        self._spectator = spectator or Observer()
        # The hooks that this class leaves alone go straight to the spectator's, which saves a
        # call on every message.
        for hook in vars(Observer).keys() - vars(Pacer).keys():
            if not hook.startswith("_"):
                setattr(self, hook, getattr(self._spectator, hook))

    def release_all(self) -> None:
        for pauser in self.pausers.values():
            pauser.release()

    def turn_started(self, match: MatchView) -> None:
        assert match.referee.round is not None
        mover = match.referee.round.mover
        if waiting := self.pausers.get(3 - mover):
            waiting.hold()
        if thinking := self.pausers.get(mover):
            thinking.release()
        self._spectator.turn_started(match)

    def round_ended(self, match: MatchView, record: RoundRecord) -> None:
        self.release_all()  # Both must read `error` before the next message comes.
        self._spectator.round_ended(match, record)
