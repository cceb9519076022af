"""Accounts: registering, and checking passwords without holding up games or other people.

Wrong passwords slow further tries at that account from that address. Nothing is ever locked, and
each address has one hash running at most, so a flood queues behind itself.
"""

import weakref
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import argon2
import structlog
import trio

from poker.records.ledger import Ledger
from poker.rules.refusal import Refused
from poker.server.player import Player
from poker.settings import PokerSettings
from poker.wire.names import account_key, check_account_name

log = structlog.get_logger()

T = TypeVar("T")

_HASHER = argon2.PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)  # Argon2id.
_HASHES_AT_ONCE = 2
_FIRST_DELAY = 0.25  # Doubles with each wrong password, up to the `login_delay` setting.
_FAILURES_KEPT = 10_000


class _Account(NamedTuple):
    player: Player
    password_hash: str


class Accounts:
    def __init__(self, settings: PokerSettings, ledger: Ledger) -> None:
        self._settings = settings
        self._ledger = ledger
        self._accounts: dict[str, _Account] = {}
        self._delays: OrderedDict[tuple[str, str], float] = OrderedDict()
        self._hashing = trio.CapacityLimiter(_HASHES_AT_ONCE)
        self._turns = weakref.WeakValueDictionary[str, trio.Lock]()

    def add(self, name: str, password_hash: str, balance: int) -> None:
        player = Player(name, balance, limited=self._settings.stack is not None)
        self._accounts[account_key(name)] = _Account(player, password_hash)

    async def log_in(self, name: str, password: str, address: str) -> Player:
        """The player behind `name`, which is registered if it is new."""
        check_account_name(name)
        key = account_key(name)
        if key in self._accounts or not await self._register(name, password, address):
            await self._verify(key, password, address)
        await self._ledger.stored().wait()
        return self._accounts[key].player

    async def _register(self, name: str, password: str, address: str) -> bool:
        """False if somebody else took the name meanwhile."""
        self._require_vacancy()
        password_hash = await self._in_turn(address, lambda: _HASHER.hash(password))
        if account_key(name) in self._accounts:
            return False
        self._require_vacancy()
        stack = self._settings.stack or 0
        self._ledger.add_account(name, password_hash, stack)
        self.add(name, password_hash, stack)
        log.info("account registered", player=name, address=address)
        return True

    def _require_vacancy(self) -> None:
        if self._settings.no_registration:
            raise Refused("no such account, and registration is closed")
        if len(self._accounts) >= self._settings.max_accounts:
            raise Refused(f"too many accounts: the limit is {self._settings.max_accounts}")

    async def _verify(self, key: str, password: str, address: str) -> None:
        account, source = self._accounts[key], (address, key)
        # The wait comes first, or a guesser would take a slow answer for a no and hang up.
        await trio.sleep(self._delays.get(source, 0))
        if await self._in_turn(address, lambda: _matches(account.password_hash, password)):
            self._delays.pop(source, None)
            return
        longer = self._delays.pop(source, 0) * 2 or _FIRST_DELAY
        self._delays[source] = min(longer, self._settings.login_delay)
        if len(self._delays) > _FAILURES_KEPT:
            self._delays.popitem(last=False)
        log.warning("login failed", player=account.player.name, address=address)
        raise Refused("wrong password for that account")

    async def _in_turn(self, address: str, hashing: Callable[[], T]) -> T:
        async with self._turns.setdefault(address, trio.Lock()):
            return await trio.to_thread.run_sync(hashing, limiter=self._hashing)


def _matches(password_hash: str, password: str) -> bool:
    try:
        return _HASHER.verify(password_hash, password)
    except (argon2.exceptions.VerificationError, argon2.exceptions.InvalidHashError):
        return False
