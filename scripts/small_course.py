"""A course with a few bots on its ladder, in a temporary folder. `demo.py --course` runs this."""

import re
import sqlite3
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

import click
import trio

from gamehall.course import aliases, enrolment, handing_in, store
from gamehall.course.class_list import Listed
from gamehall.course.links import Invitation
from gamehall.course.serving import Server, open_course
from gamehall.course.settings import Course, first_text, parse_course
from gamehall.course.worker import Instructions
from gamehall.errors import GamehallError, leaves
from gamehall.lifecycle import serve_until_stopped
from gamehall.logs import logging_to_stderr
from gamehall.settings import COURSE_PORT, LogSettings
from gamehall.storage.files import open_for_writing

_BOT = """import random

import arena

CARE = {care}  # The share of its turns that it thinks about.


def choose_turn(position):
    def merit(turn):
        after = position.play(turn)
        mine, theirs = after.free_neighbours(after.opponent), after.free_neighbours(after.me)
        return len(mine) - 2 * len(theirs), random.random()

    turns = list(position.legal_turns())
    return max(turns, key=merit) if random.random() < CARE else random.choice(turns)


print(f"I think about {{CARE:.0%}} of my turns.")
arena.run_bot(choose_turn)
"""
BOTS = {
    "Owl": _BOT.format(care=1),
    "Fox": _BOT.format(care=0.9),
    "Badger": _BOT.format(care=0.7),
    "Hare": _BOT.format(care=0.4),
    "Moth": _BOT.format(care=0),
    "Sloth": "import a_library_that_is_not_there",
    "Dormouse": "",
}


def populate(db: sqlite3.Connection, course: Course) -> list[Invitation]:
    listed = [
        Listed(f"Student {n}", f"{n}@example.org", "", "", "") for n in range(1, len(BOTS) + 1)
    ]
    listed.append(Listed("Staff", "staff@example.org", "", "", "staff"))
    invited = enrolment.enrol(db, course, listed, time.time()).invitations
    for number, (alias, source) in enumerate(BOTS.items(), start=1):
        aliases.set_alias(db, number, alias, ())
        if source:
            upload = handing_in.Upload(number, time.time(), "bot.py", source.encode())
            handing_in.accept(db, course, course.assignments["arena"], upload)
    return invited


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.option("--port", type=click.IntRange(0, 65535), default=COURSE_PORT, metavar="N")
@click.option("--sandbox", type=click.Choice(["bwrap", "none"]), default="bwrap")
def main(port: int, sandbox: str) -> None:
    """Run a course site on this machine, with a few bots on its ladder."""
    logs = LogSettings(log_level="warning" if sys.stderr.isatty() else "info")
    text = re.sub(r"(?m)^size = 7", "size = 5", first_text("A small course", date.today()))

    async def welcome(server: Server) -> None:
        student, staff = (
            f"http://localhost:{server.listener.port}/sign-in/{invited[n].token}" for n in (0, -1)
        )
        click.echo(f"\nAs a student: {student}\nAs staff:     {staff}\n")
        click.echo("The ladder fills within a minute. Nothing is kept. Ctrl-C stops it.")
        await trio.sleep_forever()

    with tempfile.TemporaryDirectory(prefix="gamehall-") as name, logging_to_stderr(logs):
        Path(name, "course.toml").write_text(text, encoding="utf-8")
        course = parse_course(Path(name), text, sandbox=sandbox)
        with (
            open_for_writing(str(course.folder / store.FILE), store.SCHEMA),
            store.open_store(course.folder) as opened,
        ):
            invited = opened.transact(lambda db: populate(db, course))
        instructions = Instructions(name, text, sandbox, None, None, logs)
        opening = open_course(course, instructions, "localhost", port, None)
        try:
            trio.run(lambda: serve_until_stopped(opening, drain_time=0, alongside=welcome))
        except (GamehallError, ExceptionGroup) as error:
            if not isinstance(cause := next(leaves(error)), GamehallError):
                raise
            raise click.ClickException(str(cause)) from None


if __name__ == "__main__":
    main(prog_name="demo.py --course")
