"""What a server's scenario earns if it was not observed.

One that chance left out costs nothing. One that a fault hid is lost. If the heart of the game was
never seen although nothing failed there, it earns nothing, and staff have to look at the server.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from gamehall.check.verdicts import Status, Verdict

# Any few games show these, so chance cannot leave them out.
_ESSENTIAL = ("cards", "results", "winners", "amounts")
# These need a rare deal. Each is judged from the same games as the scenario beside it.
_RARE = {
    "four-of-a-kind": "winners",
    "ties": "winners",
    "no-winner": "winners",
    "carried-pot": "amounts",
    "total": "amounts",
}
# A fault in one of these spoils the games from which others are judged.
_SPOILING = (*_ESSENTIAL, "bet", "bet-time", "messages", "stays-up")


def account_for_unobserved(verdicts: Sequence[Verdict]) -> tuple[list[Verdict], str]:
    """The verdicts with `hindered` filled in, and the reason if the grade has to wait."""
    unobserved = {each.scenario: each for each in verdicts if each.status is Status.NOT_OBSERVED}
    unseen = [unobserved[name] for name in _ESSENTIAL if name in unobserved]
    is_spoilt = any(
        each.status is Status.FAILED and each.scenario in _SPOILING for each in verdicts
    )

    def earns_nothing(name: str) -> bool:
        if name in _RARE:
            return _RARE[name] in unobserved
        return is_spoilt or bool(unseen)

    lost = {name for name in unobserved if earns_nothing(name)}
    accounted = [
        replace(each, hindered=True) if each.scenario in lost else each for each in verdicts
    ]
    unexplained = [each for each in unseen if not each.hindered]
    if is_spoilt or not unexplained:
        return accounted, ""
    first = unexplained[0]
    return accounted, f"The server could not be judged on '{first.scenario}': {first.note}."
