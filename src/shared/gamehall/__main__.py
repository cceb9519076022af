"""The `gamehall` command. Each subcommand is the `command` of its module in `cli`."""

from gamehall.cli.program import MainCommand

main = MainCommand(
    "gamehall",
    "A course site: uploads, a standing ladder and deadlines for a whole semester.",
    {
        "submit": "Hand in your work.",
        "init": "Begin a course.",
        "enrol": "Add a class list, and print everybody's link.",
        "serve": "Run the site.",
        "backup": "Copy a course, also while it runs.",
    },
)

if __name__ == "__main__":
    main(prog_name="gamehall")
