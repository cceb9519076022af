"""The `gamehall` command. Each subcommand is the `command` of its module in `cli`."""

from gamehall.cli.program import MainCommand

main = MainCommand(
    "gamehall",
    "A course site for a whole semester, and contests in a game of your own.",
    {
        "submit": "Hand in your work.",
        "init": "Begin a course.",
        "enrol": "Add a class list, and print everybody's link.",
        "serve": "Run the site.",
        "backup": "Copy a course, also while it runs.",
        "export": "Write an assignment's versions to a folder for each team.",
        "forget": "Remove a person from a course for good.",
        "game": "Write a game of your own, and find its mistakes.",
        "play": "Play such a game in the terminal.",
        "new": "Write a starter bot for it.",
        "check": "Find out what is wrong with a bot.",
        "duel": "Find out which of two bots is stronger.",
        "tournament": "Rank a class of bots.",
        "grade": "Grade a class, or see the points of one bot.",
    },
)

if __name__ == "__main__":
    main(prog_name="gamehall")
