"""What is kept of a bot's own words in a match, and of how its process ended."""

import trio

from gamehall.launch.launcher import Built
from gamehall.launch.running import Output, Running

PARTING_TIME = 0.25  # For a bot to print its last words after the match.
_DYING_TIME = 1.0  # For a bot that has stopped speaking to end.
_ROOM_FOR_ENDING = 300  # Bytes beside a bot's own output, for what we add about how it ended.


class BotOutput:
    """A bot may be started several times in one match. If it was not built, this is the build's."""

    def __init__(self, built: Built, max_output: int) -> None:
        room_for_build = 4 * len(built.output)  # A character has at most 4 bytes.
        self._output = Output(max(max_output + _ROOM_FOR_ENDING, room_for_build))
        if built.problem:
            self._output.add(built.output.encode())

    def add_run(self, process: Running) -> None:
        """Call this when the process is gone."""
        self._output.add(process.output.text().encode())
        if process.ending and process.status != 0:
            self._output.add(f"\n[The bot {process.ending}.]\n".encode())

    def text(self) -> str:
        return self._output.text()


async def how_it_ended(process: Running) -> str | None:
    """A sentence about a bot whose connection or output has closed, if its process ends too."""
    with trio.move_on_after(_DYING_TIME):
        await process.ended()
    await process.outlast_shutdown()
    return f"The bot {process.ending}." if process.ending else None
