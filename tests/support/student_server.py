"""An EASYPOKER server as students write them: each quirk is another reading, or a bug.

It shares no code with the product. Clients reach it over socket pairs, which deliver at once, so
that it runs under a virtual clock.
"""

import contextlib
import itertools
import random
import socket
from collections import Counter, defaultdict

import trio

from gamehall.errors import GamehallError
from poker.check.run import check_server
from poker.check.settings import CheckSettings
from tests.support.virtual_time import run_repeatably

DECK = [f"{number}{colour}" for number in range(1, 14) for colour in "RGAV"]
# Dealt in turn with shuffled hands, so that a few games bring about what is rare.
RARE_DEALS = [
    ("1R 2R 3R 4R 5R 6R", "7G 8G 9G 10G 11G 12G"),
    ("5R 5G 1R 2R 3R 4R", "5A 5V 7G 8G 9G 13G"),
    ("2R 2G 2A 2V 3R 4R", "13R 13G 13A 8G 9G 10G"),
    ("1R 1G 3A 4V 5R 6R", "9R 9G 3G 4G 5G 7G"),
    ("8A 8V 7G 6G 9G 13G", "8R 8G 2R 2G 3R 4R"),
    ("9R 9G 1A 2V 3R 4R", "12R 12G 5A 6G 7G 8G"),
]


class Crash(Exception):
    pass


def as_stream(sock):
    return trio.SocketStream(trio.socket.from_stdlib_socket(sock))


class Client:
    def __init__(self, sock):
        self.socket, self.stream = sock, as_stream(sock)
        self.balance, self.gone = 100, False
        self.last_bet = None


class Room:
    def __init__(self, name, min_bet):
        self.name, self.min_bet = name, min_bet
        self.players, self.hands, self.bets = [], {}, {}
        self.pot = self.next_series_pot = self.games = 0
        self.timer = None


class StudentServer:
    def __init__(self, nursery, *quirks, bet_time=30, max_clients=1000):
        self.quirks, self.bet_time = set(quirks), bet_time
        self.nursery, self.clients, self.rooms = nursery, [], {}
        self.slots = trio.Semaphore(max_clients)
        self.random = random.Random(1)
        self.rare_deals = itertools.cycle(RARE_DEALS)
        self.outboxes = defaultdict(bytes)
        self.dead = False

    def has(self, quirk):
        return quirk in self.quirks

    async def dial(self):
        if self.dead:
            raise GamehallError("Cannot connect: no server listens there.")
        ours, theirs = socket.socketpair()
        self.clients.append(client := Client(ours))
        self.nursery.start_soon(self.serve, client)
        return as_stream(theirs)

    async def serve(self, client):
        with client.stream.socket:
            async with self.slots:
                with contextlib.suppress(trio.BrokenResourceError, trio.ClosedResourceError):
                    rest = b""
                    async for data in client.stream:
                        *lines, rest = (rest + data).split(b"\n")
                        for line in lines:
                            self.step(self.handle, client, line.decode(errors="replace").split())
            client.gone = True
            self.step(self.disconnect, client)

    def step(self, action, *args):
        """Do one thing, then write what it has to say. A crash closes every connection."""
        try:
            if not self.dead:
                action(*args)
        except Crash:
            self.dead = True
            for client in self.clients:
                client.stream.socket.close()
        while self.outboxes:
            client, data = self.outboxes.popitem()
            with contextlib.suppress(OSError):
                client.socket.send(data)

    def tell(self, client, text):
        if self.dead:
            return
        if client.gone and self.has("dies writing to a closed socket"):
            raise Crash
        ending = "" if self.has("no newlines") else "\r\n" if self.has("crlf") else "\n"
        self.outboxes[client] += (text + ending).encode()

    def later(self, seconds, action, *args):
        async def wait():
            with scope:
                await trio.sleep(seconds)
                self.step(action, *args)

        scope = trio.CancelScope()
        self.nursery.start_soon(wait)
        return scope

    def disconnect(self, client):
        if self.has("dies on disconnect"):
            raise Crash
        for room in self.rooms.values():
            if client in room.players:
                room.players.remove(client)

    def handle(self, client, words):
        arity = {"CREATE_ROOM": 3, "JOIN_ROOM": 2, "LEAVE_ROOM": 2, "BET": 3}
        if words == ["BET"] and self.has("dies on a bare BET"):
            raise Crash
        if not words or len(words) != arity.get(words[0]):
            return None if self.has("ignores garbage") else self.tell(client, "ERROR what?")
        self.afterwards = []
        refusal = getattr(self, words[0].lower())(client, *words[1:])
        if self.has("announces before answering"):
            self.follow_up()
        if refusal is None and self.has(f"no answer to {words[0]}"):
            return None
        self.tell(client, "OK" if refusal is None else f"ERROR {refusal}")
        if self.has("chatty"):
            self.tell(client, "debug: done")
        return self.follow_up()

    def follow_up(self):
        while self.afterwards:
            action, room = self.afterwards.pop()
            action(room)

    def create_room(self, client, name, min_bet):
        if name in self.rooms and not self.has("replaces rooms"):
            return "" if self.has("no reasons") else "taken"
        if not min_bet.isdigit() or self.has("refuses every room"):
            return "bad min_bet"
        room = self.rooms[name] = Room(name, int(min_bet))
        if self.has("creator is seated"):
            room.players.append(client)
        return None

    def join_room(self, client, name):
        if self.has("joining creates"):
            self.rooms.setdefault(name, Room(name, 1))
        room = self.rooms.get(name)
        if room is None and self.has("hangs on an unknown room"):
            self.dead = True
            return None
        if room is None or self.has("refuses every join"):
            return "no such room"
        if client in room.players and not self.has("joins twice"):
            return "already seated"
        if len(room.players) >= (7 if self.has("seven seats") else 6):
            return "full"
        if room.hands and self.has("closed during a game"):
            return "a game is running"
        if self.has("one room each") and any(client in r.players for r in self.rooms.values()):
            return "seated elsewhere"
        room.players.append(client)
        if room.hands and self.has("deals again on each join"):
            room.timer.cancel()
            room.hands, room.bets = {}, {}
        self.afterwards.append((self.deal, room))
        return None

    def leave_room(self, client, name):
        room = self.rooms.get(name)
        if room is None or client not in room.players:
            return None if self.has("leaving always works") else "no seat"
        if not self.has("leaving does nothing"):
            room.players.remove(client)
        if not room.players and self.has("removes empty rooms"):
            del self.rooms[name]
        return None

    def bet(self, client, name, credits):
        room = self.rooms.get(name)
        if room is None or client not in room.hands or not credits.isdigit():
            return "no hand, or no number"
        lowest = room.min_bet + self.has("refuses min_bet") - 9 * self.has("takes low bets")
        if int(credits) < lowest or (self.has("bankroll") and int(credits) > client.balance - 75):
            return "bad amount"
        limit = 10 * room.min_bet - self.has("limit is off by one")
        if self.has("high stakes") and int(credits) > limit:
            return "too much"
        room.bets[client] = client.last_bet = int(credits)
        all_in = len(room.bets) == len(room.hands) and not self.has("always waits")
        if all_in or self.has("first bet ends the game"):
            if not self.has("never cancels the timer"):
                room.timer.cancel()
            self.afterwards.append((self.settle, room))
        return None

    def deal(self, room):
        needed = 3 if self.has("waits for three") else 1 if self.has("deals to one") else 2
        if room.hands or len(room.players) < needed:
            return
        room.hands = dict(zip(room.players, self.hands(len(room.players)), strict=True))
        for client, hand in room.hands.items():
            keyword = "GAME_STARTED" if self.has("underscore") else "GAME STARTED"
            self.tell(client, f"{keyword} {room.name} {self.total(room, client)} {' '.join(hand)}")
        seconds = 10**6 if self.has("no timer") else self.bet_time
        room.timer = self.later(seconds, self.time_out, room)

    def hands(self, count):
        if count == 2 and not self.has("honest deck") and self.random.random() < 0.7:
            hands = [hand.split() for hand in next(self.rare_deals)]
        elif self.has("a deck each"):
            hands = [self.random.sample(DECK, 6) for _ in range(count)]
        else:
            cards = self.random.sample(DECK, 6 * count)
            hands = [cards[start : start + 6] for start in range(0, 6 * count, 6)]
        if self.has("counts from zero"):
            return [[f"{int(card[:-1]) - 1}{card[-1]}" for card in hand] for hand in hands]
        return hands

    def total(self, room, client):
        for quirk, total in [
            ("total is balance", client.balance),
            ("total is min_bet", room.min_bet),
            ("total is NaN", "NaN"),
            ("total is noise", self.random.randrange(1000)),
        ]:
            if self.has(quirk):
                return total
        return room.pot

    def time_out(self, room):
        if self.has("dies at the timeout"):
            raise Crash
        if room.hands:
            room.timer.cancel()
            self.settle(room)

    def strength(self, hand):
        numbers = Counter(int(card[:-1]) for card in hand)
        if self.has("aces are high"):
            numbers[14] = numbers.pop(1, 0)
        groups = sorted(((size, number) for number, size in numbers.items()), reverse=True)
        if self.has("compares text"):
            groups = sorted(((size, str(number)) for size, number in groups), reverse=True)
        unknown = groups[0][0] == 4 and self.has("misses four of a kind")
        if unknown or (groups[0][0] < 2 and not self.has("high card wins")):
            return []
        return groups if self.has("kickers") else groups[:1]

    def settle(self, room):
        default = 0 if self.has("default bet is 0") else room.min_bet
        stakes = {client: room.bets.get(client, default) for client in room.hands}
        if self.has("one bet per connection"):
            stakes = {c: c.last_bet if c in room.bets else default for c in stakes}
        strengths = {client: self.strength(hand) for client, hand in room.hands.items()}
        if self.has("bettors lose"):
            strengths = {c: [] if c in room.bets else each for c, each in strengths.items()}
        if self.has("high stakes"):
            strengths = self.under_high_stakes(stakes, strengths)
        best = max(strengths.values())
        winners = [client for client in strengths if best and strengths[client] == best]
        if not best and self.has("silence wins without a pair"):
            for client in [client for client in stakes if client not in room.bets]:
                self.tell(client, f"GAME_WON {room.name} Infinity")
                del stakes[client]
        self.pay(room, stakes, winners[:1] if self.has("first of a tie wins") else winners)
        if self.has("results for the undealt"):
            for client in room.players:
                if client not in stakes:
                    self.tell(client, f"GAME_LOST {room.name} {room.min_bet}")
        room.hands, room.bets, room.games = {}, {}, room.games + 1
        self.go_on(room)

    def under_high_stakes(self, stakes, strengths):
        highest = [client for client, stake in stakes.items() if stake == max(stakes.values())]
        is_shared = 1 < len(highest) < len(stakes)
        if is_shared and self.has("equal bets let all in"):
            return strengths
        if is_shared and self.has("equal bets split"):
            return dict.fromkeys(highest, "any hand")
        if len(highest) == 1 and not self.has("the highest bet needs a pair"):
            return {highest[0]: "any hand"}
        return {client: strengths[client] for client in highest}

    def pay(self, room, stakes, winners):
        pot = room.pot + sum(stakes.values())
        if self.has("pot ignores the bets"):
            pot = room.pot + room.min_bet * len(stakes)
        ways = 1 if self.has("each winner gets all") else len(winners) or 1
        share = pot / ways if self.has("fractions") else pot // ways
        if winners:
            room.pot = room.pot if self.has("keeps the carry") else int(pot - share * ways)
        elif self.has("carries to the next series"):
            room.next_series_pot += sum(stakes.values())
        else:
            room.pot = 0 if self.has("drops the pot") else pot
        quiet = (self.has("silent when nobody wins") and not winners) or (
            self.has("one result per series") and room.games % 3 != 2
        )
        for client, stake in stakes.items():
            client.balance += (share if client in winners else 0) - stake
            if client in winners and not quiet:
                won = stake if self.has("wins own bet") else share - stake * self.has("net")
                self.tell(client, f"GAME_WON {room.name} {won}")
            elif not (quiet or self.has("losers are not told")):
                self.tell(client, f"GAME_LOST {room.name} {stake}")

    def go_on(self, room):
        if room.games % 3 == 0:
            room.pot, room.next_series_pot = room.pot + room.next_series_pot, 0
        if self.has("one deal only") or (self.has("unseats after three") and room.games % 3 == 0):
            room.players.clear()
        elif self.has("pauses"):
            self.later(3, self.deal, room)
        else:
            self.deal(room)


def check(*quirks, games=60, rule="original", **options):
    """The report on a server with these quirks."""

    async def run():
        async with trio.open_nursery() as nursery:
            server = StudentServer(nursery, *quirks, **options)
            report = await check_server(CheckSettings(games=games, rule=rule), server.dial)
            nursery.cancel_scope.cancel()
        return report

    return run_repeatably(run)
