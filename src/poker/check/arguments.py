"""The arguments that are tried on a program which does not start without them."""

import dataclasses

from msgspec.structs import replace

from gamehall.check.verdicts import Finding
from gamehall.launch.launcher import Built
from gamehall.submissions.commands import Command, command_text, with_arguments

PLAYERS_NAME = "Anna"


def usual_arguments(role: str, port: int) -> list[Command]:
    number = str(port)
    if role == "server":
        return [(number,), ("localhost", number), ("--port", number)]
    return [
        ("localhost", number),
        ("localhost", number, PLAYERS_NAME),
        (f"localhost:{number}",),
        (number,),
        ("localhost",),
        ("--host", "localhost", "--port", number),
    ]


def started_with(built: Built, arguments: Command) -> Built:
    recipe = built.entrant.recipe
    recipe = replace(recipe, run=with_arguments(recipe.run, arguments))
    return dataclasses.replace(built, entrant=replace(built.entrant, recipe=recipe))


def guessed_start(role: str, arguments: Command, answers: Command = ()) -> Finding:
    """The warning for a program that started only with what the checker guessed."""
    needs, lines = [], [f"[{role}]"]
    if arguments:
        needs.append(f"the arguments {command_text(arguments)}")
        lines.append(f'arguments = "{command_text(arguments)}"')
    if answers:
        needs.append(f"{', '.join(answers)} typed at its start")
        typed = "\\n".join(answers)
        lines.append(f'start = "{typed}"')
    return Finding(
        expected=f"the {role} starts by itself, or as its poker.toml says",
        happened=f"it needs {' and '.join(needs)}, which the checker had to guess",
        cause="this costs nothing. To be sure of it, put these lines into poker.toml",
        picture="\n".join(lines),
    )
