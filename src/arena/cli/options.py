"""Options that several `arena` commands have."""

import click

from arena.settings import DEFAULT_DB, STANDARD_PORT

db_option = click.option(
    "--db", default=DEFAULT_DB, show_default=True, metavar="PATH", help="The records."
)
port_option = click.option(
    "--port",
    type=click.IntRange(1, 65535),
    default=STANDARD_PORT,
    show_default=True,
    metavar="N",
    help="The server's port.",
)
table_option = click.option(
    "--table", metavar="WORD", help="Be paired only with someone who gives the same word."
)
