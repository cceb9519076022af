"""The lines that the player reads, in colour. What a server sent is made printable here."""

from collections.abc import Sequence

from click import style, unstyle
from rich.cells import cell_len

from gamehall.text import counted, printable
from poker.client.api import RoomInfo
from poker.client.events import Amount, Deal, GameOver, Showdown
from poker.rules.cards import NUMBER_OF
from poker.rules.hands import NO_PAIR
from poker.rules.stakes import Rule
from poker.rules.table import MAX_PLAYERS

# Text and background from the 256-colour palette, which terminal themes leave alone.
_INKS = {"R": (231, 160), "G": (16, 220), "A": (231, 26), "V": (231, 28)}
_MAX_TEXT = 300
HIGH_STAKES = "high stakes: only the highest bets contest the pot, up to ten times the minimum"


def cards(hand: Deal | Showdown) -> str:
    """The best group first, then from high to low."""
    best = hand.rank.number

    def order(card: str) -> tuple[bool, int]:
        number = NUMBER_OF.get(card, -1)
        return number != best, -number

    return " ".join(_card(card, best) for card in sorted(hand.cards, key=order))


def _card(card: str, best: int) -> str:
    if card not in NUMBER_OF:
        return printable(card, 8)
    text, background = _INKS[card[-1]]
    counts = NUMBER_OF[card] == best
    return style(f"{card:>3}", fg=text, bg=background, bold=counts, underline=counts)


def label(room: str, width: int = 0) -> str:
    return style(_padded(f"[{printable(room, _MAX_TEXT)}]", width), fg="cyan", bold=True)


def aside(room: str, text: str) -> str:
    return f"{label(room)} {style(printable(text, _MAX_TEXT), dim=True)}"


def problem(text: str) -> str:
    return style(printable(text, _MAX_TEXT), fg="red")


def signed(credits: Amount) -> str:
    return style(
        f"{credits:+}" if credits else "0",
        fg="green" if credits > 0 else "red" if credits else None,
        bold=True,
    )


def deal(hand: Deal, min_bet: int | None, rule: Rule) -> str:
    facts = (
        ["high stakes"] * (rule == "high-stakes")
        + [f"minimum {min_bet}"] * bool(min_bet)
        + [f"total {hand.total}"] * bool(hand.total)
    )
    tail = f"  ({', '.join(facts)})" if facts else ""
    return f"{label(hand.room)} New hand  {cards(hand)}  {style(str(hand.rank), bold=True)}{tail}"


def showdown(hands: Sequence[Showdown], own: Showdown | None, rule: Rule) -> list[str]:
    if not hands:
        return []
    highest = max(hand.stake for hand in hands)
    rivals = [hand for hand in hands if rule == "original" or hand.stake == highest]
    unopposed = rule == "high-stakes" and len(rivals) == 1
    ranked = sorted(hands, key=lambda hand: (hand in rivals, hand.rank), reverse=True)
    names = ["you" if hand is own else printable(hand.player, _MAX_TEXT) for hand in ranked]
    width, best = max(map(cell_len, names)), ranked[0].rank
    lines = [f"{label(ranked[0].room)} Showdown"]
    for name, hand in zip(names, ranked, strict=True):
        wins = hand in rivals and (unopposed or hand.rank == best != NO_PAIR)
        who = style(f"{'*' if wins else ' '} {_padded(name, width)}", bold=wins)
        lines.append(f"  {who}  {cards(hand)}  {hand.rank!s:11}  staked {hand.stake}")
    if best == NO_PAIR and not unopposed:
        who = "Nobody" if len(rivals) == len(hands) else "None of the highest bettors"
        lines.append(f"    {who} has a pair, so the pot carries over.")
    return lines


def result(game: GameOver, gain: Amount, net: Amount, *, stake_known: bool) -> str:
    if not game.won:
        outcome = style(f"You lost {game.credits}", fg="red")
    else:
        detail = f"net {signed(gain)}" if stake_known else "your stake included"
        outcome = f"{style(f'You won {game.credits}', fg='green', bold=True)} ({detail})"
    return f"{label(game.room)} {outcome}. So far {signed(net)}."


def room_list(rooms: Sequence[RoomInfo], most: int) -> list[str]:
    """The busiest first."""
    if not rooms:
        return ["No rooms. Make one with `create NAME`."]
    listed = sorted(rooms, key=lambda room: -room.seats)[:most]
    width = max(cell_len(printable(room.name)) + 2 for room in listed)
    lines = [
        f"{label(room.name, width)} {room.seats}/{MAX_PLAYERS} seats, minimum bet {room.min_bet}"
        for room in listed
    ]
    more = f"... and {len(rooms) - most:,} more. `rooms TEXT` lists those that begin with TEXT."
    return lines + [more] * (len(rooms) > most)


def overtaken(hand: Deal) -> str:
    warning = style("Not sent: the hand changed while you typed.", fg="yellow", bold=True)
    return (
        f"{label(hand.room)} {warning}\n"
        f"  You hold {cards(hand)}  {hand.rank}. Enter bets on this one."
    )


def answer(text: str) -> str:
    return printable(f"OK {text}".strip())


def summary(games: int, net: Amount) -> str:
    return f"{counted(games, 'game')}, net {signed(net)}"


def width_of(text: str) -> int:
    return cell_len(unstyle(text))


def _padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))
