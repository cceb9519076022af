"""Telling somebody who waits at a terminal what has become known about her submission."""

from collections.abc import Mapping, Sequence

import click

from gamehall.check.verdicts import Status, Verdict
from gamehall.grading.exercise import Score
from gamehall.text import printable


class News:
    """Each thing is said once, on stderr, so that stdout holds the result alone."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def tell(self, decided: Mapping[str, Score], so_far: Mapping[str, Sequence[Verdict]]) -> None:
        """Both are by part. `so_far` is of the checks that are under way."""
        for part, verdicts in so_far.items():
            for each in verdicts:
                if each.finding is not None and each.status is Status.FAILED:
                    self.say(f"{part}, so far: {each.scenario} fails. {each.finding.happened}")
        for part, score in decided.items():
            self.say(f"{part}: {score.summary}")

    def say(self, line: str) -> None:
        if line not in self._said:
            self._said.add(line)
            click.echo(printable(line), err=True)
