"""EASYPOKER's rules written a second time, sharing no code with the server.

It is told each command and each line that a client got, and fails on anything that the protocol
does not allow or that is missing.
"""

from collections import Counter
from dataclasses import dataclass, field

BET_TIME = 30
MAX_BET = 50
DECK = {f"{number}{colour}" for number in range(1, 14) for colour in "RGAV"}


@dataclass(eq=False)
class Person:
    balance: int
    account: str | None = None
    online: bool = True
    extended: bool = False
    has_joined: bool = False
    expected: list = field(default_factory=list)  # Announcements that are due, in any order.


@dataclass
class Room:
    min_bet: int
    pot: int = 0
    seats: list = field(default_factory=list)
    cards: dict = field(default_factory=dict)
    stakes: dict = field(default_factory=dict)
    live: set = field(default_factory=set)
    decided: set = field(default_factory=set)
    due: float = 0  # The end of the betting, or of the pause.


def strength(cards):
    counts = Counter(int(card[:-1]) for card in cards)
    return max(((size, number) for number, size in counts.items() if size > 1), default=())


class Model:
    def __init__(self, stack, pause):
        self.stack, self.pause = stack, pause
        self.now = 0
        self.rooms = {}
        self.accounts = {}
        self.games = 0

    def guest(self):
        return Person(self.stack or 0)

    def can_pay(self, person, credits):
        staked = sum(room.stakes.get(person, 0) for room in self.rooms.values())
        return self.stack is None or credits <= person.balance - staked

    def create(self, name, min_bet):
        if allowed := name not in self.rooms and 1 <= min_bet <= MAX_BET:
            self.rooms[name] = Room(min_bet)
        return allowed

    def join(self, person, name):
        room = self.rooms.get(name)
        if not room or person in room.seats or len(room.seats) == 6:
            return False
        if allowed := self.can_pay(person, room.min_bet):
            room.seats.append(person)
            person.has_joined = True
        return allowed

    def leave(self, person, name):
        room = self.rooms.get(name)
        if allowed := bool(room) and person in room.seats:
            room.seats.remove(person)
            room.live.discard(person)
        return allowed

    def bet(self, person, name, credits):
        room = self.rooms.get(name)
        if not room or person not in room.live or not room.min_bet <= credits <= MAX_BET:
            return False
        if allowed := self.can_pay(person, credits - room.stakes[person]):
            room.stakes[person] = credits
            room.decided.add(person)
        return allowed

    def log_in(self, person, name, password):
        """The account, or `None` if the login must be refused."""
        if person.account or person.has_joined:
            return None
        secret, account = self.accounts.setdefault(name, (password, Person(self.stack or 0, name)))
        if password != secret:
            return None
        account.online, account.extended = True, person.extended
        for room_name, room in self.rooms.items():
            if account in room.live:
                hand = " ".join(room.cards[account])
                account.expected.append(f"GAME STARTED {room_name} {room.pot} {hand}")
        return account

    def disconnect(self, person):
        person.online = False
        for name, room in self.rooms.items():
            if not (person.account and person in room.live):
                self.leave(person, name)

    def restart(self):
        self.now = 0
        self.rooms = {name: Room(room.min_bet, room.pot) for name, room in self.rooms.items()}
        for _, account in self.accounts.values():
            account.online = False

    def check(self, heard):
        """`heard` has the announcements that each connected person got since the last check."""
        over = [name for name, room in self.rooms.items() if self._is_over(room)]
        paid = [(name, winner) for name in over for winner in self._settle(name, self.rooms[name])]
        deals = {}
        for person, lines in heard.items():
            for line in map(_without_name, lines):
                words = line.split()
                if line in person.expected:
                    assert words[1] not in deals or person not in deals[words[1]], "result too late"
                    person.expected.remove(line)
                elif words[0] not in ("SEATED", "LEFT", "TIME") or not person.extended:
                    assert words[:2] == ["GAME", "STARTED"], f"unexpected line {line!r}"
                    assert person not in deals.setdefault(words[2], {}), "dealt twice"
                    deals[words[2]][person] = words[3:]
            assert not person.expected, f"missing lines {person.expected}"
        for name, hands in deals.items():
            self._deal(self.rooms[name], hands)
        for name, room in self.rooms.items():
            able = [p for p in room.seats if p not in room.cards and self.can_pay(p, room.min_bet)]
            if name in deals:
                # What is won elsewhere in the same instant may be committed after this deal.
                too_late = {winner for where, winner in paid if where != name}
                assert set(able) <= too_late, f"somebody was left out of the deal in {name}"
            elif not room.cards and self.now >= room.due:
                assert len(able) < 2, f"no deal in {name}"

    def _is_over(self, room):
        return room.cards and (room.live <= room.decided or self.now >= room.due)

    def _settle(self, name, room):
        pot = room.pot + sum(room.stakes.values())
        best = max((strength(room.cards[person]) for person in room.live), default=())
        winners = [person for person in room.live if best and strength(room.cards[person]) == best]
        shown = [f"SHOWDOWN {name} {room.stakes[p]} {' '.join(room.cards[p])}" for p in room.live]
        room.pot = pot
        for person, stake in room.stakes.items():
            share = pot // len(winners) if person in winners else 0
            person.balance += share - stake
            room.pot -= share
            result = f"GAME_WON {name} {share}" if share else f"GAME_LOST {name} {stake}"
            if person.online:
                person.expected += [*(shown if person.extended else []), result]
        room.seats = [person for person in room.seats if person.online]
        room.cards, room.stakes, room.live, room.decided = {}, {}, set(), set()
        room.due = self.now + self.pause
        self.games += 1
        return winners

    def _deal(self, room, hands):
        assert not room.cards, "a deal during a game"
        assert self.now >= room.due, "a deal during the pause"
        assert len(hands) >= 2
        cards = {card for _, *hand in hands.values() for card in hand}
        assert cards <= DECK and len(cards) == 6 * len(hands)
        for person, (total, *hand) in hands.items():
            assert person in room.seats and self.can_pay(person, room.min_bet)
            assert total == str(room.pot) and len(hand) == 6
            room.cards[person], room.stakes[person] = hand, room.min_bet
        room.live, room.due = set(hands), self.now + BET_TIME


def _without_name(line):
    """The model does not know what guests are called."""
    words = line.split()
    return " ".join(words[:2] + words[3:]) if words[0] == "SHOWDOWN" else line
