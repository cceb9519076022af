"""Accounts: registering, and checking passwords without holding up games or other people.

Wrong passwords slow further tries at that account from that address. Nothing is ever locked, and
each address has one hash running at most, so a flood queues behind itself. A client that has gone
costs no hash and no wait.
"""

import weakref
from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

import argon2
import structlog
import trio

from gamehall.net.guesses import Guesses, TooManyGuesses
from poker.records.ledger import Ledger
from poker.rules.refusal import Refused
from poker.server.player import Player
from poker.settings import PokerSettings
from poker.wire.names import account_key, appearance, check_account_name, check_new_account

log = structlog.get_logger()

T = TypeVar("T")

_HASHER = argon2.PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)  # Argon2id.
_HASHES_AT_ONCE = 2


class Caller(Protocol):
    address: str

    async def has_gone(self) -> bool: ...


class _Account(NamedTuple):
    player: Player
    password_hash: str


class Accounts:
    def __init__(self, settings: PokerSettings, ledger: Ledger) -> None:
        self._settings = settings
        self._ledger = ledger
        self._accounts: dict[str, _Account] = {}
        self._appearances: set[str] = set()
        self._guesses = Guesses(settings.login_delay)
        self._hashing = trio.CapacityLimiter(_HASHES_AT_ONCE)
        self._turns = weakref.WeakValueDictionary[str, trio.Lock]()

    def add(self, name: str, password_hash: str, balance: int) -> None:
        player = Player(name, balance, limited=self._settings.stack is not None)
        self._accounts[account_key(name)] = _Account(player, password_hash)
        self._appearances.add(appearance(name))

    async def log_in(self, name: str, password: str, caller: Caller) -> Player:
        """The player behind `name`, which is registered if it is new."""
        check_account_name(name)
        key = account_key(name)
        if key in self._accounts or not await self._register(name, password, caller):
            await self._verify(key, password, caller)
        await self._ledger.stored().wait()
        return self._accounts[key].player

    async def _register(self, name: str, password: str, caller: Caller) -> bool:
        """False if somebody else took the name meanwhile."""
        self._require_vacancy(name)
        password_hash = await self._in_turn(caller, lambda: _HASHER.hash(password))
        if account_key(name) in self._accounts:
            return False
        self._require_vacancy(name)
        stack = self._settings.stack or 0
        self._ledger.add_account(name, password_hash, stack)
        self.add(name, password_hash, stack)
        log.info("account registered", player=name, address=caller.address)
        return True

    def _require_vacancy(self, name: str) -> None:
        if self._settings.no_registration:
            raise Refused("no such account, and registration is closed")
        if len(self._accounts) >= self._settings.max_accounts:
            raise Refused(f"too many accounts: the limit is {self._settings.max_accounts}")
        check_new_account(name, self._appearances)

    async def _verify(self, key: str, password: str, caller: Caller) -> None:
        account, source = self._accounts[key], (caller.address, key)
        try:
            async with self._guesses.turn(source) as delay:
                if delay:
                    await _require_present(caller)
                    await trio.sleep(delay)
                right = await self._in_turn(
                    caller, lambda: _matches(account.password_hash, password)
                )
                self._guesses.note(source, right=right)
        except TooManyGuesses as refusal:
            raise Refused(str(refusal)) from None
        if not right:
            log.warning("login failed", player=account.player.name, address=caller.address)
            raise Refused("wrong password for that account")

    async def _in_turn(self, caller: Caller, hashing: Callable[[], T]) -> T:
        async with self._turns.setdefault(caller.address, trio.Lock()):
            await _require_present(caller)
            return await trio.to_thread.run_sync(hashing, limiter=self._hashing)


async def _require_present(caller: Caller) -> None:
    if await caller.has_gone():
        raise Refused("the connection has closed")


def _matches(password_hash: str, password: str) -> bool:
    try:
        return _HASHER.verify(password_hash, password)
    except (argon2.exceptions.VerificationError, argon2.exceptions.InvalidHashError):
        return False
