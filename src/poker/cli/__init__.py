"""The `poker` command. Each subcommand is the `command` of the module with its name."""

from gamehall.cli.program import Program

main = Program(
    "poker",
    "EASYPOKER: host rooms, play in them, and check servers.",
    {
        "serve": "Host rooms.",
        "play": "Play in the terminal.",
        "bot": "Run a built-in player.",
        "check": "Test a running server against the specification.",
        "watch": "Follow a server's rooms live.",
        "history": "List stored games.",
        "standings": "Rank the accounts.",
        "export": "Write all stored games as JSON lines or CSV.",
        "audit": "Recompute every stored game and balance.",
    },
)
