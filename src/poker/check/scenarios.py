"""The names of the scenarios, what each depends on, and the sheet that takes their verdicts."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from poker.check.party import Failed, NotObserved
from shared.verdicts import Finding, Status, Verdict


class Scenario(NamedTuple):
    title: str
    needs: str | None = None  # Without that one, this would only repeat its failure.


SCENARIOS = {
    "create-room": Scenario("CREATE_ROOM makes a room"),
    "two-clients": Scenario("Clients are served side by side", "create-room"),
    "join-room": Scenario("JOIN_ROOM takes a player in", "two-clients"),
    "deal": Scenario("A deal comes as soon as two have joined", "join-room"),
    "bet": Scenario("BET takes min_bet or more", "deal"),
    "leave-room": Scenario("LEAVE_ROOM frees the seat", "deal"),
    "create-refusals": Scenario("A taken name and a bad min_bet are refused", "two-clients"),
    "join-refusals": Scenario("Joining an unknown room is refused", "deal"),
    "leave-refusals": Scenario("Leaving an unknown room is refused", "two-clients"),
    "bet-refusals": Scenario("Low, bad and unseated bets are refused", "deal"),
    "seventh-player": Scenario("The seventh player is refused", "deal"),
    "early-end": Scenario("A game ends when all have bet", "deal"),
    "bet-time": Scenario("Otherwise it ends at the timeout", "deal"),
    "default-bet": Scenario("Whoever has not bet stakes min_bet", "deal"),
    "cards": Scenario("Six valid cards each, and none twice", "deal"),
    "results": Scenario("Each hand gets one result", "deal"),
    "winners": Scenario("The best group wins", "deal"),
    "four-of-a-kind": Scenario("Four of a kind beats the rest", "deal"),
    "ties": Scenario("Equal hands share the pot", "deal"),
    "no-winner": Scenario("Without a pair nobody wins", "deal"),
    "amounts": Scenario("Credits won and lost match the bets", "deal"),
    "carried-pot": Scenario("A pot that nobody wins is carried over", "deal"),
    "total": Scenario("The total in GAME STARTED has a meaning", "deal"),
    "several-rooms": Scenario("One client plays in several rooms", "deal"),
    "messages": Scenario("Every message has the specified form"),
    "garbage": Scenario("The server survives garbage", "two-clients"),
    "disconnects": Scenario("The server survives abrupt disconnects", "two-clients"),
    "stays-up": Scenario("The server is still there at the end", "create-room"),
}


class Scoresheet:
    def __init__(self) -> None:
        self.in_progress: str | None = None  # The scenario to which a death would belong.
        self._verdicts: dict[str, Verdict] = {}
        self._died = False

    def record(
        self, name: str, status: Status, note: str = "", finding: Finding | None = None
    ) -> None:
        title = SCENARIOS[name].title
        self._verdicts[name] = Verdict(
            scenario=name, title=title, status=status, note=note, finding=finding
        )

    def passed(self, name: str, note: str = "") -> None:
        self.record(name, Status.PASSED, note)

    def record_death(self, finding: Finding) -> None:
        self._died = True
        self.record(self.in_progress or "stays-up", Status.FAILED, finding=finding)

    @contextlib.contextmanager
    def judging(self, name: str) -> Iterator[None]:
        try:
            yield
        except Failed as failure:
            self.record(name, Status.FAILED, finding=failure.finding)
        except NotObserved as reason:
            self.record(name, Status.NOT_OBSERVED, str(reason))

    def has_passed(self, name: str) -> bool:
        return name in self._verdicts and self._verdicts[name].status is Status.PASSED

    def has_failed(self, name: str) -> bool:
        return name in self._verdicts and self._verdicts[name].status is Status.FAILED

    def can_run(self, name: str) -> bool:
        needed = SCENARIOS[name].needs
        return needed is None or self.has_passed(needed)

    def verdicts(self) -> list[Verdict]:
        for name in SCENARIOS:
            if name not in self._verdicts:
                self.record(name, Status.NOT_OBSERVED, self._obstacle(name))
        return [self._verdicts[name] for name in SCENARIOS]

    def _obstacle(self, name: str) -> str:
        while (needed := SCENARIOS[name].needs) is not None:
            if self.has_failed(name := needed):
                return f"{needed} failed"
        return "the server died first" if self._died else "its game could not be played"
