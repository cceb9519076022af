"""A checker's scenarios, and the sheet that takes their verdicts."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gamehall.check.verdicts import Finding, Status, Verdict

OnVerdicts = Callable[[Sequence[Verdict]], None]  # It gets all verdicts that there are so far.


class Scenario(NamedTuple):
    title: str
    cause: str = ""  # The usual one.
    needs: str | None = None  # Without that one, this would only repeat its failure.
    only_warns: bool = False  # The program works here, but perhaps not everywhere.


class Failed(Exception):
    def __init__(self, finding: Finding, title: str = "") -> None:
        """`title` replaces that of a scenario which asks for several things."""
        super().__init__(finding.happened)
        self.finding, self.title = finding, title


class NotObserved(Exception):
    """The situation did not come about. The text says why."""


class Hindered(NotObserved):
    """The program itself stands in the way, as a rule by another fault. This earns nothing."""


class Scoresheet:
    """A scenario of which nothing is recorded is not observed."""

    def __init__(
        self,
        scenarios: Mapping[str, Scenario],
        *,
        strict: bool = False,
        on_verdicts: OnVerdicts | None = None,
    ) -> None:
        self._scenarios, self._strict = scenarios, strict
        self._on_verdicts = on_verdicts
        self._verdicts: dict[str, Verdict] = {}

    def passed(self, name: str, note: str = "") -> None:
        """A fault outweighs any number of successes."""
        if name not in self._verdicts:
            self._record(self._verdict(name, Status.PASSED, note))

    def failed(self, name: str, finding: Finding, *, only_warns: bool = False) -> None:
        lenient = (only_warns or self._scenarios[name].only_warns) and not self._strict
        status = Status.WARNING if lenient else Status.FAILED
        self._record(self._verdict(name, status, "", finding))

    def not_observed(self, name: str, reason: NotObserved) -> None:
        self._record(self._unobserved(name, reason))

    def so_far(self) -> list[Verdict]:
        return [self._verdicts[name] for name in self._scenarios if name in self._verdicts]

    @contextlib.contextmanager
    def judging(self, name: str) -> Iterator[None]:
        try:
            yield
        except Failed as failure:
            self.failed(name, failure.finding)
            if failure.title:
                self._record(replace(self._verdicts[name], title=failure.title))
        except NotObserved as reason:
            self.not_observed(name, reason)

    def has_passed(self, name: str) -> bool:
        return name in self._verdicts and self._verdicts[name].status is Status.PASSED

    def has_finding(self, name: str) -> bool:
        return name in self._verdicts and self._verdicts[name].finding is not None

    def has_failed(self, name: str) -> bool:
        """A warning is no failure."""
        return name in self._verdicts and self._verdicts[name].status is Status.FAILED

    def can_run(self, name: str) -> bool:
        needed = self._scenarios[name].needs
        return needed is None or self.has_passed(needed)

    def verdicts(self, otherwise: NotObserved) -> list[Verdict]:
        """`otherwise` says why a scenario was not observed, unless one that it needs failed."""
        return [
            self._verdicts.get(name) or self._unobserved(name, self._obstacle(name) or otherwise)
            for name in self._scenarios
        ]

    def _record(self, verdict: Verdict) -> None:
        self._verdicts[verdict.scenario] = verdict
        if self._on_verdicts is not None:
            self._on_verdicts(self.so_far())

    def _unobserved(self, name: str, reason: NotObserved) -> Verdict:
        verdict = self._verdict(name, Status.NOT_OBSERVED, str(reason))
        return replace(verdict, hindered=isinstance(reason, Hindered))

    def _obstacle(self, name: str) -> Hindered | None:
        if (needed := self._scenarios[name].needs) is None:
            return None
        return Hindered(f"{needed} failed") if self.has_failed(needed) else self._obstacle(needed)

    def _verdict(
        self, name: str, status: Status, note: str, found: Finding | None = None
    ) -> Verdict:
        return Verdict(name, self._scenarios[name].title, status, note, found)
