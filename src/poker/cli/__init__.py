"""The `poker` command. Each subcommand is the `command` of the module with its name."""

from gamehall.cli.program import MainCommand

main = MainCommand(
    "poker",
    "EASYPOKER: host rooms, play in them, and check and grade programs.",
    {
        "serve": "Host rooms.",
        "play": "Play in the terminal.",
        "bot": "Run a built-in player.",
        "new": "Write the beginnings of a server and a client.",
        "check": "Test a server or a client against the specification.",
        "grade": "Grade a class, or see the points of one submission.",
        "watch": "Follow a server's rooms live.",
        "history": "List stored games.",
        "standings": "Rank the accounts.",
        "export": "Write all stored games as JSON lines or CSV.",
        "audit": "Recompute every stored game and balance.",
    },
)
