"""What `poker check` can be told."""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from gamehall.settings import PositiveSeconds, about
from poker.rules.stakes import Rule
from poker.settings import PORT


class CheckSettings(Struct, frozen=True, kw_only=True):
    heading: ClassVar[str] = "Checking"

    host: Annotated[str, about("Where the server runs.")] = "localhost"
    port: Annotated[int, Meta(ge=1, le=65535), about("The server's port.")] = PORT
    bet_time: Annotated[PositiveSeconds, about("The server's time to bet after a deal.")] = 30.0
    rule: Annotated[Rule, about("The rule that the server plays in every room.")] = "original"
    answer_time: Annotated[PositiveSeconds, about("Time for what is due at once.")] = 5.0
    games: Annotated[int, Meta(ge=1, le=20_000), about("Games to judge, at most.")] = 1000
    jobs: Annotated[
        Annotated[int, Meta(ge=1, le=1000)] | None,
        about("Submissions at once; by default up to 30."),
    ] = None

    @property
    def earliest_timeout(self) -> float:
        """A server that counts whole seconds may close the betting up to one of them early."""
        return self.bet_time - min(1.5, self.bet_time / 2)

    @property
    def latest_timeout(self) -> float:
        return self.bet_time + self.answer_time
