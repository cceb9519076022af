"""Launches that are under way. They are in memory only, so a restart makes none usable again.

A launch has three steps, and each hands the browser a secret that works once in the next.

1. The platform asks for a login. The browser gets a cookie, and takes a `state` to the platform.
2. The platform's page posts that state with a signed token. Browsers send no cookie of ours with
   a form from another site, so this step only hands out a ticket.
3. Our own page goes on to the ticket's address, and so the browser does send the cookie. Nobody can
   make another's browser finish her own launch, or finish one that another's browser has posted.
"""

from collections import OrderedDict
from typing import Generic, NamedTuple, TypeVar

from gamehall.course.links import new_secret
from gamehall.course.lti.messages import Launch
from gamehall.course.lti_settings import Registration
from gamehall.course.refusal import Refusal

T = TypeVar("T")

STEP_TIME = 600  # Seconds.
MOST_KEPT = 20_000  # Of each step. The oldest go first, and a launch needs its own for a moment.


class Login(NamedTuple):
    nonce: str
    cookie_name: str  # Its own, so that launches in two tabs do not disturb each other.
    cookie_value: str


class Arrival(NamedTuple):
    """A launch whose token has been verified."""

    login: Login
    launch: Launch
    registration: Registration


def new_login() -> Login:
    return Login(new_secret(), f"gamehall-launch-{new_secret()[:8]}", new_secret())


class SingleUse(Generic[T]):
    def __init__(self, name: str) -> None:
        self._name = name
        self._kept: OrderedDict[str, tuple[float, T | None]] = OrderedDict()

    def add(self, value: T, now: float) -> str:
        """Returns the secret for `take`."""
        secret = new_secret()
        self._kept[secret] = (now, value)
        if len(self._kept) > MOST_KEPT:
            self._kept.popitem(last=False)
        return secret

    def take(self, secret: str, now: float) -> T:
        cure = "Load the platform's page again, and open the link anew."
        if secret not in self._kept:
            raise Refusal(
                403,
                f"This site does not know the launch's {self._name}, which can happen after a "
                f"restart. {cure}",
            )
        since, value = self._kept[secret]
        self._kept[secret] = (since, None)
        if value is None:
            raise Refusal(403, f"The launch's {self._name} has been used already. {cure}")
        if now > since + STEP_TIME:
            raise Refusal(403, f"The launch's {self._name} has expired. {cure}")
        return value
