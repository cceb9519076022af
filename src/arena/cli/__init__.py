"""The `arena` command. Each subcommand is the `command` of the module with its name."""

from gamehall.cli.program import MainCommand

main = MainCommand(
    "arena",
    "Kutyaszorító (Isola): host matches, play them, and rank bots.",
    {
        "serve": "Host matches.",
        "bot": "Run a built-in bot.",
        "play": "Play in the terminal.",
        "connect": "Let an unchanged bot play on a remote server.",
        "new": "Write a starter bot.",
        "check": "Find out what is wrong with a bot.",
        "duel": "Find out which of two bots is stronger.",
        "tournament": "Rank a class of bots.",
        "grade": "Grade a class, or see the points of one bot.",
        "watch": "Follow a server's matches live.",
        "history": "List stored matches.",
        "replay": "Show a stored match turn by turn.",
        "analyze": "Show where a round was won or lost.",
        "export": "Write all stored matches as JSON lines or CSV.",
    },
)
