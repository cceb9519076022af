"""A player's credits across all rooms. The ledger only stores what happens here."""


class Wallet:
    """`balance` is settled. `reserved` is what is at stake in games that are not."""

    __slots__ = ("balance", "limited", "name", "reserved")

    def __init__(self, name: str, balance: int = 0, *, limited: bool = False) -> None:
        self.name = name
        self.balance = balance
        self.limited = limited  # Otherwise the balance may go below zero.
        self.reserved = 0

    @property
    def free(self) -> int:
        return self.balance - self.reserved

    def covers(self, credits: int) -> bool:
        return not self.limited or credits <= self.free

    def settle(self, stake: int, payout: int) -> None:
        self.reserved -= stake
        self.balance += payout - stake
