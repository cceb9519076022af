"""Turning what happens in matches into events. Every hook first asks whether anyone watches."""

import itertools

import msgspec
import trio

from arena.match.observer import MatchView, Observer, SeatView
from arena.match.referee import Round
from arena.match.results import MatchRecord, RoundRecord, other
from gamehall.web.feed import Feed

MATCH_OVER = "the match is over"
# Nobody tells us of a bot that leaves unpaired, so the oldest are forgotten.
_MAX_UNPAIRED = 20_000


class Mirror(Observer):
    def __init__(self) -> None:
        self.feed = Feed("arena")
        self.live: dict[int, MatchView] = {}  # Until the bots have been told the result.
        self.ended = 0
        self._channels = self.feed.channels
        self._thinking: dict[int, Round] = {}  # By match, the rounds that are past `start`.
        self._away: dict[int, dict[int, float | None]] = {}  # By match and player, until when.
        self._arrivals = itertools.count(1)
        self._unpaired: dict[int, int] = {}  # The arrival numbers of seats, by their `id()`.

    def record(self, match: MatchView) -> MatchRecord:
        """A result is not public before it is stored."""
        record = match.record()
        if match.id not in self.live or record.status == "running":
            return record
        return msgspec.structs.replace(
            record, status="running", ended=None, winner=None, unplayed=0
        )

    def snapshot(self, match: MatchView) -> dict[str, object]:
        round_ = match.referee.round
        state = {
            "match": self.record(match),
            "round": round_ and _round_so_far(round_),
            "away": self._absences(match.id),
        }
        if round_ is None or self._thinking.get(match.id) is not round_:
            return {**state, "clock": None}
        elapsed = trio.current_time() - match.seats[round_.mover - 1].asked
        return {**state, "clock": _clock(round_, elapsed)}

    def presence(self, seat: SeatView, *, is_away: bool, until: float | None) -> None:
        """A person has left the page, or is back."""
        if seat.match_id is None or seat.match_id not in self.live:
            return
        away = self._away.setdefault(seat.match_id, {})
        if is_away:
            away[seat.player] = until
        else:
            away.pop(seat.player, None)
        if self.feed.watched(seat.match_id):
            self.feed.publish(seat.match_id, "presence", {"away": self._absences(seat.match_id)})

    def _absences(self, match_id: int) -> list[dict[str, object]]:
        away = self._away.get(match_id, {})
        return [{"player": player, "until": until} for player, until in away.items()]

    def sent(self, seat: SeatView, message: bytes) -> None:
        if seat.match_id is None and message.startswith(b'{"cmd": "init"'):
            self._unpaired[id(seat)] = next(self._arrivals)
            if len(self._unpaired) > _MAX_UNPAIRED:
                del self._unpaired[next(iter(self._unpaired))]
        if self._channels:
            self._mirror(seat, "server", f"player {seat.player}", message)

    def received(self, seat: SeatView, message: bytes) -> None:
        if self._channels:
            self._mirror(seat, f"player {seat.player}", "server", message)

    def _mirror(self, seat: SeatView, sender: str, receiver: str, message: bytes) -> None:
        if self.feed.watched(key := seat.match_id):
            fields: dict[str, object] = {"from": sender, "to": receiver}
            fields["text"] = message.decode(errors="replace")
            if key is None:
                fields["arrival"] = self._unpaired.get(id(seat))
            self.feed.publish(key, "message", fields)

    def match_started(self, match: MatchView) -> None:
        self.live[match.id] = match
        arrivals = [self._unpaired.pop(id(seat), None) for seat in match.seats]
        if self.feed.watched(match.id):
            fields = {"match": match.record(), "arrivals": arrivals}
            self.feed.publish(match.id, "match_started", fields)

    def round_started(self, match: MatchView) -> None:
        if self.feed.watched(match.id) and (round_ := match.referee.round):
            fields = {"round": _round_so_far(round_), "score": match.referee.score}
            self.feed.publish(match.id, "round_started", fields)

    def turn_started(self, match: MatchView) -> None:
        if (round_ := match.referee.round) is not None:
            self._thinking[match.id] = round_
            if self._channels and self.feed.watched(match.id):
                self.feed.publish(match.id, "clock", _clock(round_, 0.0))

    def turn_played(self, match: MatchView) -> None:
        if self._channels and self.feed.watched(match.id) and (round_ := match.referee.round):
            fields = {
                "number": len(round_.turns),
                "player": other(round_.mover),
                "step": round_.turns[-1].step,
                "exclusion": round_.turns[-1].exclusion,
                "seconds": round_.think_times[-1],
            }
            self.feed.publish(match.id, "turn", fields)

    def round_ended(self, match: MatchView, record: RoundRecord) -> None:
        if self.feed.watched(match.id):
            fields = {"round": record, "score": match.referee.score}
            self.feed.publish(match.id, "round_ended", fields)

    def match_ended(self, match: MatchView) -> None:
        self.live.pop(match.id, None)
        self._thinking.pop(match.id, None)
        self._away.pop(match.id, None)
        self.ended += 1
        if self.feed.watched(match.id):
            self.feed.publish(match.id, "match_ended", {"match": match.record()})
            self.feed.end(match.id, MATCH_OVER)


def _round_so_far(round_: Round) -> dict[str, object]:
    """In the shape of a `RoundRecord`, without its ending."""
    return {
        "number": round_.number,
        "first": round_.first,
        "starts": round_.starts,
        "turns": round_.turns,
        "think_times": round_.think_times,
    }


def _clock(round_: Round, elapsed: float) -> dict[str, object]:
    """The bank of a bot off the clock is infinite, which is written as null."""
    banks = [round(clock.bank, 6) for clock in round_.clocks]
    return {"player": round_.mover, "elapsed": round(elapsed, 6), "banks": banks}
