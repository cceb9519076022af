"""The feed in words, for `poker watch`."""

from collections.abc import Iterator

from gamehall.cli.watching import Event, message_text
from gamehall.text import counted, printable


def commentary(event: Event, *, messages: bool) -> Iterator[str]:
    _, _, room = event["topic"].partition("/")
    if event["type"] != "message" or messages:
        for text in _describe(event):
            yield printable(f"{room}: {text}" if room else text)


def _describe(event: Event) -> Iterator[str]:
    match event["type"]:
        case "snapshot" if "room" in event:
            yield _room_text(event["room"])
            yield from _open_hands(event["room"])
        case "snapshot":
            yield f"{counted(event['total'], 'room')}, {counted(event['playing'], 'game')} in play"
            yield from (f"{room['name']}: {_room_text(room)}" for room in event["rooms"])
        case "room_created":
            yield f"created, with a minimum bet of {event['room']['min_bet']:,}"
        case "room_removed":
            yield "removed"
        case "seated":
            yield f"{event['player']} sits down"
        case "left":
            yield f"{event['player']} leaves"
        case "dealt":
            players = ", ".join(hand["player"] for hand in event["room"]["hands"])
            yield f"deal to {players}, with {event['room']['pot']:,} in the pot"
            yield from _open_hands(event["room"])
        case "bet":
            yield event["player"] + (
                f" bets {event['stake']:,}" if "stake" in event else " has bet"
            )
        case "showdown":
            yield from _showdown(event["game"])
        case "omitted":
            yield f"{counted(event['lines'], 'more line')} withheld and not kept"
        case "message":
            yield message_text(event)


def _room_text(room: Event) -> str:
    seats = ", ".join(room["seats"]) or "empty"
    rule = "; high stakes" if room.get("rule") == "high-stakes" else ""
    return f"{seats}; minimum bet {room['min_bet']:,}{rule}" + (
        "; betting" if room["hands"] else ""
    )


def _open_hands(room: Event) -> Iterator[str]:
    """Only a referee has them."""
    for hand in room["hands"]:
        if "cards" in hand:
            yield f"  {hand['player']} holds {' '.join(hand['cards'])}"


def _showdown(game: Event) -> Iterator[str]:
    carried = f", {game['carried_out']:,} carried over" if game["carried_out"] else ""
    yield f"showdown of game {game['id']}, pot {game['pot']:,}{carried}"
    width = max(len(seat["player"]) for seat in game["seats"])
    for seat in game["seats"]:
        cards = " ".join(f"{card:>3}" for card in seat["cards"])
        fate = f", WINS {seat['payout']:,}" if seat["payout"] else ", left" if seat["left"] else ""
        if seat.get("outbid"):
            fate = ", outbid"
        yield f"  {seat['player']:{width}}  {cards}  {seat['rank']}, stake {seat['stake']:,}{fate}"
