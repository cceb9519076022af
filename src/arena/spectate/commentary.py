"""The feed in words, for `arena watch`."""

from collections.abc import Iterator

import msgspec

from arena.match.results import MatchRecord, RoundRecord, other
from arena.records.narration import result_text
from arena.rules.drawing import draw_board
from arena.rules.position import Position, Turn, cell_text
from gamehall.cli.watching import Event, message_text
from gamehall.text import counted, printable


class Commentary:
    """Of a single match it shows every turn and board; of all matches, only the results."""

    def __init__(self, *, messages: bool) -> None:
        self._messages = messages
        self._players: dict[str, list[str]] = {}  # By topic.
        self._size = 0  # Of the board, when following a single match.
        self._position: Position | None = None

    def __call__(self, event: Event) -> Iterator[str]:
        _, _, number = event["topic"].partition("/")
        for text in self._describe(event):
            yield f"match {printable(number)}: {text}" if number else text

    def _describe(self, event: Event) -> Iterator[str]:
        match event["type"]:
            case "snapshot" if "match" in event:
                self._size = event["match"]["settings"]["size"]
                yield self._introduce(event["match"])
                if event["round"]:
                    yield self._begin_round(event["round"])
            case "snapshot":
                yield f"{counted(event['live'], 'match', 'matches')} in play"
                yield from (f"match {m['id']}: {self._introduce(m)}" for m in event["matches"])
            case "match_started":
                yield self._introduce(event["match"])
            case "round_started" if self._size:
                yield self._begin_round(event["round"])
            case "turn" if self._position is not None:
                yield self._play(self._position, event)
            case "round_ended":
                yield from self._end_round(event)
            case "match_ended":
                self._players.pop(event["topic"], None)
                yield result_text(msgspec.convert(event["match"], MatchRecord))
            case "message" if self._messages:
                yield message_text(event)

    def _introduce(self, fields: Event) -> str:
        match = msgspec.convert(fields, MatchRecord)
        first, second = self._players[f"arena/{match.id}"] = [*map(printable, match.players)]
        result = "" if match.status == "running" else f"; {result_text(match)}"
        return f"{first} (1) against {second} (2){result}"

    def _name(self, event: Event, player: int) -> str:
        return self._players.get(event["topic"], ["player 1", "player 2"])[player - 1]

    def _begin_round(self, fields: Event) -> str:
        so_far = msgspec.convert({**fields, "ending": "aborted", "winner": None}, RoundRecord)
        *_, self._position = so_far.positions(self._size)
        board = draw_board(self._position, so_far.mover(len(so_far.turns)), colour=True)
        return f"round {so_far.number}\n{board}"

    def _play(self, position: Position, event: Event) -> str:
        turn = msgspec.convert([event["step"], event["exclusion"]], Turn)
        self._position = position.play(turn)
        return (
            f"{self._name(event, event['player'])} steps to {cell_text(turn.step)} and excludes "
            f"{cell_text(turn.exclusion)} ({event['seconds']:.3f} s)\n"
            + draw_board(self._position, other(event["player"]), colour=True)
        )

    def _end_round(self, event: Event) -> Iterator[str]:
        record = msgspec.convert(event["round"], RoundRecord)
        for fault in record.faults:
            yield f"fault of {self._name(event, fault.player)}: {printable(fault.message)}"
        winner = "nobody" if record.winner is None else self._name(event, record.winner)
        first, second = event["score"]
        turns = counted(len(record.turns), "turn")
        yield f"round {record.number} goes to {winner} after {turns}, {first}-{second}"
