"""`gamehall submit`"""

import contextlib
import sys
import time
from collections.abc import Container
from pathlib import Path
from typing import Any

import click
import msgspec

from gamehall.check.verdicts import Verdict, details
from gamehall.cli.news import News
from gamehall.cli.options import json_option
from gamehall.cli.output import print_json
from gamehall.course.client import CourseClient, NoAnswer, packed
from gamehall.errors import GamehallError
from gamehall.grading.exercise import Score
from gamehall.progress import duration_text
from gamehall.text import counted, printable

_PATIENCE = 3600  # Seconds of waiting for the verdict and the points.
_POLL = 1
_TRIES = 60  # For one answer, so that the site has time to restart.


@click.command()
@click.argument("assignment")
@click.argument("path", type=click.Path(exists=True, path_type=Path), default=".")
@click.option("--link", help="Your personal sign-in link. It is remembered for the next time.")
@click.option("--no-wait", is_flag=True, help="End with the receipt, before it is checked.")
@click.option("--points", is_flag=True, help="After the check, wait for the levels too.")
@json_option
def command(
    assignment: str, path: Path, link: str | None, no_wait: bool, points: bool, as_json: bool
) -> None:
    """Hand in the folder, archive or file PATH for ASSIGNMENT, such as arena or poker."""
    kept = Path(click.get_app_dir("gamehall"), "link")
    link = link or (kept.read_text("utf-8") if kept.exists() else None)
    if link is None:
        raise click.UsageError("The first time, give the link that staff sent you: --link LINK")
    client = CourseClient(link.strip())
    receipt = client.submit(assignment, *packed(path))
    with contextlib.suppress(OSError):  # It is handed in, whatever happens here.
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.touch(0o600)
        kept.write_text(link, "utf-8")
    page = f"{client.url}/submissions/{receipt['id']}"
    click.echo(
        f"Version {receipt['version']} arrived at {receipt['arrived']}.{_lateness(receipt)}\n"
        f"SHA-256 {receipt['digest']}\n{page}",
        err=as_json,
    )
    if not no_wait:
        click.echo("It is handed in. Waiting for the check; Ctrl-C loses nothing.", err=True)
        receipt = _wait(client, receipt, ("check", "points") if points else ("check",))
    if as_json:
        print_json(receipt)
    elif not no_wait:
        for part, score in _scores(receipt).items():
            click.echo(
                "\n".join(["", *details(score.verdicts), f"{part}: {printable(score.summary)}"])
            )
        click.echo(f"Its status is: {receipt['status']}.")
        if receipt["points"] is not None:
            click.echo(f"Its points so far: {receipt['points']:g} of {receipt['full_marks']:g}.")
        if receipt.get("waiting") and not receipt["delay"]:
            click.echo(f"{_wait_text(receipt['waiting'])} Its page follows that.")
        if receipt["active"]:
            click.echo("It is the version that counts.")
        elif receipt["status"] in ("passed", "failed"):
            click.echo(f"Another version counts. To see why, open {page}")
    sys.exit(receipt["status"] == "failed")


def _lateness(receipt: Any) -> str:
    if not receipt["late"]:
        return ""
    # A site of release 2 gives neither of these.
    days, penalty = receipt.get("slip_days"), receipt.get("late_penalty")
    costs = [counted(days, "slip day")] if days else []
    if penalty:
        costs.append(f"{penalty:g}% of its points")
    return " It is late." + (f" If it counts, that costs {' and '.join(costs)}." if costs else "")


def _wait(client: CourseClient, receipt: Any, kinds: Container[str]) -> Any:
    """The status once it no longer waits for one of `kinds`. What is found is told meanwhile."""
    news = News()
    give_up = time.monotonic() + _PATIENCE
    told = None
    while time.monotonic() < give_up:
        time.sleep(_POLL)
        receipt = _status(client, receipt["id"], news)
        waiting = receipt.get("waiting")  # A site of release 2 does not say.
        if receipt["delay"]:
            news.say(f"The server has put it off: {receipt['delay']}")
            break
        if waiting is None or waiting["for"] not in kinds:
            if receipt["status"] not in ("queued", "checking"):
                break
            continue
        news.tell(_scores(receipt), msgspec.convert(waiting["verdicts"], dict[str, list[Verdict]]))
        has_estimate = waiting["seconds"] is not None
        state = waiting["for"], waiting["place"], has_estimate, waiting.get("long_build")
        if state != told:
            told = state
            news.say(_wait_text(waiting))
    return receipt


def _status(client: CourseClient, submission: int, news: News) -> Any:
    for _ in range(_TRIES):
        try:
            return client.status(submission)
        except NoAnswer as error:
            reason = str(error)
        news.say("The site does not answer. Trying again.")
        time.sleep(_POLL)
    raise GamehallError(f"{reason} It is handed in all the same. Look at its page later.")


def _scores(receipt: Any) -> dict[str, Score]:
    return msgspec.convert(receipt.get("parts", {}), dict[str, Score])


def _wait_text(waiting: Any) -> str:
    if waiting.get("long_build"):
        return "Its build takes long, so other work goes first."
    work = "its check" if waiting["for"] == "check" else "the levels"
    text = "It is being checked." if waiting["for"] == "check" else "It is playing the levels."
    if waiting["place"]:
        text = f"It is number {waiting['place']} in the queue for {work}."
    if waiting["seconds"] is None:
        return text
    return f"{text} That should be done in about {duration_text(waiting['seconds'])}."
