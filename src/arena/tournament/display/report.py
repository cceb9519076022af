"""Writing the results: two CSV files, and a report that opens from disk."""

import contextlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import msgspec
from markupsafe import Markup

from arena import records
from arena.settings import DEFAULT_DB
from arena.spectate.inline import player_script, player_style
from arena.tournament import store
from arena.tournament.display.dossier import Dossier
from arena.tournament.display.sheets import MATCH_COLUMNS, match_rows, standing_rows
from arena.tournament.display.views import STATIC, render_table, templates
from arena.tournament.standings import Table
from shared.cli.output import write_csv
from shared.errors import GamehallError, os_reason
from shared.storage.files import open_for_reading

_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def write_results(out: Path, table: Table) -> None:
    try:
        _write_sheets(out, table)
        _write_report(out, table)
    except OSError as error:
        raise GamehallError(
            f"Cannot write {error.filename2 or error.filename or out}: {os_reason(error)}. "
            "Close it if a spreadsheet has it open. No match is lost: run the same command again."
        ) from None


def page_names(names: Iterable[str]) -> dict[str, str]:
    """File names that differ on any file system, and need no quoting in a link."""
    pages: dict[str, str] = {}
    for name in sorted(names):
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        stem = re.sub(r"[^a-z0-9]+", "-", letters).strip("-")[:60]
        stem = (
            f"bot-{stem}".strip("-") if not stem or _RESERVED_ON_WINDOWS.fullmatch(stem) else stem
        )
        page, number = f"{stem}.html", 1
        while page in pages.values():
            number += 1
            page = f"{stem}-{number}.html"
        pages[name] = page
    return pages


def _write_sheets(out: Path, table: Table) -> None:
    rows = standing_rows(table)
    for name, header, lines in [
        ("standings.csv", list(rows[0]), [list(row.values()) for row in rows]),
        ("matches.csv", MATCH_COLUMNS, match_rows(table)),
    ]:
        # Excel needs a BOM to read accents, and plain ASCII is better off without one.
        plain = all((bot.name + bot.submission).isascii() for bot in table.plan.bots)
        with _replacing(out / name, "utf-8" if plain else "utf-8-sig") as file:
            write_csv(file, header, lines)


def _write_report(out: Path, table: Table) -> None:
    folder, pages = out / "report", page_names(table.plan.names)
    (folder / "bots").mkdir(parents=True, exist_ok=True)
    own_styles = (STATIC / name for name in ("page.css", "report.css"))
    style = Markup(player_style() + "".join(path.read_text("utf-8") for path in own_styles))
    script = Markup(player_script() + (STATIC / "replays.js").read_text("utf-8"))
    with (
        open_for_reading(str(out / DEFAULT_DB), records.SCHEMA) as matches,
        open_for_reading(str(out / store.OWN_FILE), store.SCHEMA) as own,
    ):
        for row in table.standings:
            dossier = Dossier(row, matches, own)
            values = {"table": table, "row": row, "dossier": dossier, "data": _replay_data(dossier)}
            with _replacing(folder / "bots" / pages[row.name]) as file:
                file.write(
                    templates().get_template("bot.html").render(values, style=style, script=script)
                )
        index = render_table(
            "index.html",
            table,
            bot_link=lambda name: f"bots/{pages[name]}",
            match_link=lambda name, match: f"bots/{pages[name]}#match-{match}",
            style=style,
            log=store.read_log(own),
        )
    with _replacing(folder / "index.html") as file:
        file.write(index)
    for stale in {*(folder / "bots").glob("*.html")} - {
        folder / "bots" / p for p in pages.values()
    }:
        stale.unlink()


def _replay_data(dossier: Dossier) -> Markup:
    replays = {each.record.id: (each.record, each.rounds) for each in dossier.replays}
    return Markup(msgspec.json.encode(replays).decode().replace("<", "\\u003c"))


@contextlib.contextmanager
def _replacing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A kill leaves the old file or the new one, never a part."""
    unfinished = path.with_name(f".{path.name}.part")
    with unfinished.open("w", encoding=encoding, errors="replace", newline="") as file:
        yield file
    unfinished.replace(path)
