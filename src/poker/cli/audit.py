"""`poker audit`"""

import itertools
import sys

import click

from gamehall.cli.options import json_option
from gamehall.cli.output import print_json
from gamehall.cli.records import db_option
from gamehall.storage.files import open_for_reading
from gamehall.text import counted, printable
from poker.records.audit import Audit
from poker.records.schema import SCHEMA
from poker.settings import DEFAULT_DB

_MAX_LISTED = 100  # One changed pot makes every later game in its room differ.


@click.command()
@db_option(DEFAULT_DB)
@json_option
def command(db: str, as_json: bool) -> None:
    """Recompute every game from its hands and stakes, and check every balance.

    Exits with 1 if anything differs from what is stored.
    """
    with open_for_reading(db, SCHEMA, at_one_moment=True) as connection:
        audit = Audit(connection)
        differences = audit.differences()
        listed = [printable(each) for each in itertools.islice(differences, _MAX_LISTED)]
        count = len(listed) + sum(1 for _ in differences)
    if as_json:
        figures = {"games": audit.games, "transfers": audit.transfers, "differences": count}
        print_json({"ok": not count, **figures, "listed": listed})
    else:
        checked = f"{counted(audit.games, 'game')} and {counted(audit.transfers, 'transfer')}"
        verdict = f"failed: {counted(count, 'difference')}" if count else "passed: no difference"
        click.echo("\n".join([*listed, f"Audit {verdict} in {checked}."]))
    sys.exit(1 if count else 0)
