"""The names of the scenarios, and what each depends on."""

from gamehall.check.scoresheet import Scenario
from poker.rules.stakes import Rule

SCENARIOS = {
    "create-room": Scenario("CREATE_ROOM makes a room"),
    "two-clients": Scenario("Clients are served side by side", needs="create-room"),
    "join-room": Scenario("JOIN_ROOM takes a player in", needs="two-clients"),
    "deal": Scenario("A deal comes as soon as two have joined", needs="join-room"),
    "bet": Scenario("BET takes min_bet or more", needs="deal"),
    "leave-room": Scenario("LEAVE_ROOM frees the seat", needs="deal"),
    "create-refusals": Scenario("A taken name and a bad min_bet are refused", needs="two-clients"),
    "join-refusals": Scenario("Joining an unknown room is refused", needs="deal"),
    "leave-refusals": Scenario("Leaving an unknown room is refused", needs="leave-room"),
    "bet-refusals": Scenario("Low, bad and unseated bets are refused", needs="bet"),
    "seventh-player": Scenario("The seventh player is refused", needs="deal"),
    "early-end": Scenario("A game ends when all have bet", needs="deal"),
    "bet-time": Scenario("Otherwise it ends at the timeout", needs="deal"),
    "default-bet": Scenario("Whoever has not bet stakes min_bet", needs="deal"),
    "cards": Scenario("Six valid cards each, and none twice", needs="deal"),
    "results": Scenario("Each hand gets one result", needs="deal"),
    "winners": Scenario("The best group wins", needs="deal"),
    "four-of-a-kind": Scenario("Four of a kind beats the rest", needs="deal"),
    "ties": Scenario("Equal hands share the pot", needs="deal"),
    "no-winner": Scenario("Without a pair nobody wins", needs="deal"),
    "amounts": Scenario("Credits won and lost match the bets", needs="deal"),
    "carried-pot": Scenario("A pot that nobody wins is carried over", needs="deal"),
    "total": Scenario("The total in GAME STARTED has a meaning", needs="deal"),
    "several-rooms": Scenario("One client plays in several rooms", needs="deal"),
    "messages": Scenario("Every message has the specified form"),
    "garbage": Scenario("The server survives garbage", needs="two-clients"),
    "disconnects": Scenario("The server survives abrupt disconnects", needs="two-clients"),
    "stays-up": Scenario("The server is still there at the end", needs="create-room"),
}
_OF_HIGH_STAKES = {
    "bet-limit": Scenario("BET takes ten times min_bet, and no more", needs="bet"),
    "highest-bet": Scenario("Only the highest bets can win", needs="bet"),
}


def scenarios_of(rule: Rule) -> dict[str, Scenario]:
    return SCENARIOS if rule == "original" else SCENARIOS | _OF_HIGH_STAKES
