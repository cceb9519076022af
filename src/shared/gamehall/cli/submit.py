"""`gamehall submit`"""

import contextlib
import sys
import time
from pathlib import Path

import click

from gamehall.cli.options import json_option
from gamehall.cli.output import print_json
from gamehall.text import printable

_PATIENCE = 600  # Seconds of waiting for the verdict.
_POLL = 2


@click.command()
@click.argument("assignment")
@click.argument("path", type=click.Path(exists=True, path_type=Path), default=".")
@click.option("--link", help="Your personal sign-in link. It is remembered for the next time.")
@click.option("--no-wait", is_flag=True, help="End with the receipt, before it is checked.")
@json_option
def command(assignment: str, path: Path, link: str | None, no_wait: bool, as_json: bool) -> None:
    """Hand in the folder, archive or file PATH for ASSIGNMENT, such as arena or poker."""
    import msgspec

    from gamehall.check.verdicts import details
    from gamehall.course.client import CourseClient, packed
    from gamehall.grading.exercise import Score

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
    late = " It is late." if receipt["late"] else ""
    click.echo(
        f"Version {receipt['version']} arrived at {receipt['arrived']}.{late}\n"
        f"SHA-256 {receipt['digest']}\n{page}",
        err=as_json,
    )
    give_up = time.monotonic() + (0 if no_wait else _PATIENCE)
    if not no_wait:
        click.echo("It is handed in. Waiting for the check; Ctrl-C loses nothing.", err=True)
    while receipt["status"] in ("queued", "checking") and time.monotonic() < give_up:
        time.sleep(_POLL)
        receipt = client.status(receipt["id"])
        if receipt["delay"]:
            click.echo(f"The server has put it off: {printable(receipt['delay'])}", err=True)
            break
    if as_json:
        print_json(receipt)
    elif not no_wait:
        for part, score in msgspec.convert(receipt.get("parts", {}), dict[str, Score]).items():
            click.echo(
                "\n".join(["", *details(score.verdicts), f"{part}: {printable(score.summary)}"])
            )
        click.echo(f"Its status is: {receipt['status']}.")
        if receipt["active"]:
            click.echo("It is the version that counts.")
        elif receipt["status"] in ("passed", "failed"):
            click.echo(f"Another version counts. To see why, open {page}")
    sys.exit(receipt["status"] == "failed")
