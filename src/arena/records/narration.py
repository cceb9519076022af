"""Stored matches in words and boards, for a terminal."""

from collections.abc import Iterable, Iterator

from arena.match.results import Fault, MatchRecord, RoundRecord, other
from arena.rules.drawing import draw_board
from arena.rules.position import cell_text
from gamehall.text import counted, printable


def player_label(match: MatchRecord, player: int) -> str:
    name = printable(match.players[player - 1])
    return name if name == f"player {player}" else f"player {player}, {name},"


def result_text(match: MatchRecord) -> str:
    score = "{}-{}".format(*(match.score[::-1] if match.winner == 2 else match.score))
    if match.status != "finished":
        return f"{match.status} at {score}"
    text = (
        f"draw {score}"
        if match.winner is None
        else f"{player_label(match, match.winner)} wins {score}"
    )
    return f"{text}, with {counted(match.unplayed, 'round')} unplayed" if match.unplayed else text


def narrate(match: MatchRecord, rounds: Iterable[RoundRecord]) -> Iterator[str]:
    """Paragraphs with colour codes in them, which `click.echo` drops where they do not belong."""
    first, second = map(printable, match.players)
    yield f"Match {match.id}: {first} (1) against {second} (2). A # is an excluded cell."
    for record in rounds:
        yield from _narrate_round(match, record)
    yield f"Result: {result_text(match)}."


def _narrate_round(match: MatchRecord, record: RoundRecord) -> Iterator[str]:
    for played, position in enumerate(record.positions(match.settings.size)):
        board = draw_board(position, record.mover(played), colour=True)
        if played == 0:
            opener = player_label(match, record.first)
            yield f"Round {record.number}: {opener} moves first.\n{board}"
            continue
        step, exclusion = map(cell_text, record.turns[played - 1])
        yield (
            f"Turn {played}: {player_label(match, record.mover(played - 1))} steps to {step} "
            f"and excludes {exclusion} ({record.think_times[played - 1]:.3f} s).\n{board}"
        )
    for fault in record.faults:
        yield _fault_text(match, fault)
    yield f"Round {record.number} {_ending_text(match, record)}."


def _fault_text(match: MatchRecord, fault: Fault) -> str:
    lines = [
        f"Fault of {player_label(match, fault.player).rstrip(',')}: {printable(fault.message)}"
    ]
    if fault.received:
        lines.append(f"  It sent: {printable(fault.received)}")
    if fault.hint:
        lines.append(f"  Hint: {printable(fault.hint)}")
    return "\n".join(lines)


def _ending_text(match: MatchRecord, record: RoundRecord) -> str:
    if record.ending == "aborted":
        return "was cut short"
    if record.winner is None:
        text = "goes to nobody"
    else:
        why = "has no step" if record.ending == "stuck" else "faulted"
        winner = player_label(match, record.winner)
        text = f"goes to {winner} since player {other(record.winner)} {why}"
    if record.later_forfeited:
        text += f"; the fault also forfeits {counted(record.later_forfeited, 'later round')}"
    return text
