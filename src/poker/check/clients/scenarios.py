"""What a client is checked for.

A client may show things in any words and any language. So each hand, amount, room and reason is
chosen to be unlike all else, and only those are looked for.
"""

import itertools
import re
from collections.abc import Awaitable, Callable

import trio

from gamehall.check.scoresheet import Failed, Hindered, Scenario
from poker.check.clients.dealer import Dealer, Silence
from poker.check.clients.users import Sight, User
from poker.check.programs import TEMPLATES

SCENARIOS = {
    "starts": Scenario("It builds, starts and connects"),
    "commands": Scenario("Its four commands are well formed", needs="starts"),
    "hand": Scenario("It shows a hand when it is dealt", needs="starts"),
    "results": Scenario("It shows what was won and lost", needs="hand"),
    "two-games": Scenario("It keeps two games apart", needs="results"),
    "while-typing": Scenario("It shows a deal while the user types", needs="hand"),
    "before-ok": Scenario("It takes a deal that comes before the OK", needs="hand"),
    "error": Scenario("It shows an ERROR, and goes on", needs="starts"),
    "split-lines": Scenario("It reads a line that arrives in pieces", needs="hand"),
    "joined-lines": Scenario("It reads lines that arrive together", needs="results"),
    "server-gone": Scenario("It notices that the server has gone", needs="starts"),
}
_ROOMS = (
    "tulip",
    "daisy",
    "lilac",
    "peony",
    "aster",
    "poppy",
    "dahlia",
    "crocus",
    "lupin",
    "orchid",
    "violet",
    "zinnia",
)
_LOW, _HIGH = "2R 2G 3A 3V 4R 4G", "7R 7G 8A 8V 9R 9G"
_MIN_BET, _STAKE, _WON = 15, 61, 137
_REASON = "quokka"
_PIECE_GAP = 0.2
_WHOLE_LINES = "one read is taken for one line; collect input, and cut it at each newline"
_LISTENING = (
    "it reads the socket only after a command; read it all the time, in a thread or with select"
)


class Rehearsal:
    def __init__(self, dealer: Dealer, user: User) -> None:
        self.dealer, self.user = dealer, user
        self.has_bad_commands = False  # That is known already, and is not to cost twice.
        self.new_room = itertools.cycle(_ROOMS).__next__

    async def command(
        self, verb: str, room: str, answer: str = "OK\n", *, part: slice = slice(None)
    ) -> None:
        values = {"room": room, "min_bet": _MIN_BET, "credits": _STAKE}
        self.dealer.note(
            "user", "", f"asks to {verb} in {room}" if verb == "bet" else f"asks to {verb} {room}"
        )
        await self.user.give(verb, values, part=part)
        try:
            await self.dealer.expect(TEMPLATES[verb].format(**values))
        except (Failed, Silence):
            if self.has_bad_commands:
                raise Hindered("commands failed") from None
            raise
        await self.user.look_away()
        self.dealer.send(answer)

    async def join(self) -> str:
        await self.command("join", room := self.new_room())
        return room

    async def announce(self, text: str, sight: Sight, cause: str) -> None:
        await self.user.look_away()
        self.dealer.send(f"{text}\n")
        await self.require(sight, cause)

    async def deal(self, room: str, cards: str, cause: str = _LISTENING) -> None:
        await self.announce(f"GAME STARTED {room} 0 {cards}", _hand(cards), cause)

    async def require(self, sight: Sight, cause: str) -> None:
        if not await self.user.sees(sight):
            raise self.dealer.failure(
                "it shows what the server says", f"it did not show {sight.what}", cause
            )


def _number(value: object) -> str:
    return rf"(?<!\d){value}(?!\d)"


def _hand(cards: str, room: str = "", other: str = "") -> Sight:
    numbers = [card[:-1] for card in cards.split()]

    def is_in(screen: str) -> bool:
        whole = all(len(re.findall(_number(n), screen)) >= numbers.count(n) for n in numbers)
        return whole and (
            not room or _is_for(room, other, rf"(?<![\d:]){numbers[-1]}(?![\d:])", screen)
        )

    return Sight(f"the cards {cards}" + f" for the room {room}" * bool(room), is_in)


def _amount(credits: int, verb: str, room: str = "", other: str = "") -> Sight:
    pattern = _number(f"({credits}|{credits - _STAKE})" if verb == "won" else credits)
    what = f"that {credits} credits were {verb}" + f" in the room {room}" * bool(room)
    return Sight(
        what,
        lambda screen: (
            _is_for(room, other, pattern, screen) if room else re.search(pattern, screen)
        ),
    )


def _is_for(room: str, other: str, pattern: str, screen: str) -> bool:
    """Whether `pattern` stands on a line that names `room`, or below one and before any other."""
    current = None
    for line in screen.lower().splitlines():
        named = [each for each in (room, other) if each in line]
        current = room if room in named else other if named else current
        if current == room and re.search(pattern, line):
            return True
    return False


async def commands(play: Rehearsal) -> None:
    await play.command("create", play.new_room())
    await play.command("leave", await play.join())
    room = await play.join()
    await play.user.look_away()
    play.dealer.send(f"GAME STARTED {room} 0 {_LOW}\n")  # A client may refuse to bet without it.
    await play.command("bet", room)


async def hand(play: Rehearsal) -> None:
    await play.deal(await play.join(), _LOW)


async def results(play: Rehearsal) -> None:
    room, cause = await play.join(), "this message is not recognised, or its amount is left out"
    for word, credits in (("won", _WON), ("lost", _STAKE)):
        await play.deal(room, _LOW)
        await play.command("bet", room)
        await play.announce(f"GAME_{word.upper()} {room} {credits}", _amount(credits, word), cause)


async def two_games(play: Rehearsal) -> None:
    first, second = await play.join(), await play.join()
    cause = "it keeps one room and one hand; keep them by the room's name, and show that name"
    await play.announce(f"GAME STARTED {first} 0 {_LOW}", _hand(_LOW, first, second), cause)
    await play.announce(f"GAME STARTED {second} 0 {_HIGH}", _hand(_HIGH, second, first), cause)
    for room in (first, second):
        await play.command("bet", room)
    await play.announce(f"GAME_WON {first} {_WON}", _amount(_WON, "won", first, second), cause)
    await play.announce(
        f"GAME_LOST {second} {_STAKE}", _amount(_STAKE, "lost", second, first), cause
    )


async def while_typing(play: Rehearsal) -> None:
    playing, wanted = await play.join(), play.new_room()
    await play.user.give("join", {"room": wanted}, part=slice(None, -3))
    await play.deal(playing, _HIGH, "it waits for the keyboard, and reads no socket meanwhile")
    await play.command("join", wanted, part=slice(-3, None))


async def before_ok(play: Rehearsal) -> None:
    cause = "the line after a command is taken for its answer; tell lines by their first word"
    room = play.new_room()
    await play.command("join", room, f"GAME STARTED {room} 0 {_HIGH}\n")
    await trio.sleep(_PIECE_GAP)
    play.dealer.send("OK\n")
    await play.require(_hand(_HIGH), cause)
    await play.command("bet", room)


async def error(play: Rehearsal) -> None:
    await play.command("join", play.new_room(), f"ERROR the {_REASON} has taken the last seat\n")
    sight = Sight(
        f"the reason, that the {_REASON} has taken the last seat", lambda screen: _REASON in screen
    )
    await play.require(sight, "the answer is not read, or its reason is not printed")
    await play.join()


async def split_lines(play: Rehearsal) -> None:
    room = await play.join()
    await play.user.look_away()
    for piece in ("GAME STA", f"RTED {room} 0 {_HIGH[:7]}", f"{_HIGH[7:]}\n"):
        await trio.sleep(_PIECE_GAP)
        play.dealer.send(piece)
    await play.require(_hand(_HIGH), _WHOLE_LINES)


async def joined_lines(play: Rehearsal) -> None:
    await play.deal(room := await play.join(), _LOW)
    await play.command("bet", room, f"OK\nGAME_WON {room} {_WON}\nGAME STARTED {room} 0 {_HIGH}\n")
    await play.require(_amount(_WON, "won"), _WHOLE_LINES)
    await play.require(_hand(_HIGH), _WHOLE_LINES)


PLAYS: dict[str, Callable[[Rehearsal], Awaitable[None]]] = {
    "commands": commands,
    "hand": hand,
    "results": results,
    "two-games": two_games,
    "while-typing": while_typing,
    "before-ok": before_ok,
    "error": error,
    "split-lines": split_lines,
    "joined-lines": joined_lines,
}
