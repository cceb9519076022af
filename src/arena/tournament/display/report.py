"""Writing the results: two CSV files, and a report that opens from disk."""

import contextlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

import jinja2
import msgspec
from markupsafe import Markup

from arena.records import matches as records
from arena.settings import DEFAULT_DB
from arena.spectate import section
from arena.tournament import store
from arena.tournament.display.bot_page import BotPage
from arena.tournament.display.sheets import (
    MATCH_COLUMNS,
    label,
    match_rows,
    standing_rows,
    table_data,
)
from arena.tournament.plan import Plan, shown
from gamehall.cli.output import write_csv
from gamehall.errors import GamehallError, os_reason
from gamehall.ranking.standings import RANKED_BY, Ranking
from gamehall.storage.files import open_for_reading
from gamehall.web import files

STATIC = Path(__file__).with_name("static")
_FOLDERS = {"arena": section.STATIC, "tournament": STATIC}
_STYLES = (files.STATIC / "theme.css", *(section.STATIC / f"{n}.css" for n in ("board", "player")))
_PLAYER = [f"arena/{n}.js" for n in ("rounds", "board", "graph", "panels", "screen", "player")]
# For each template, its script and then all that this imports.
_SCRIPTS = {
    "index.html": ["tournament/overview.js", "tournament/tables.js", "shared/dom.js"],
    "bot.html": ["tournament/replays.js", *_PLAYER, "shared/transport.js", "shared/dom.js"],
}
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def write_results(out: Path, table: Ranking, plan: Plan) -> None:
    try:
        _write_sheets(out, table, plan)
        _write_report(out, table, plan)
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
        file, number = f"{stem}.html", 1
        while file in pages.values():
            number += 1
            file = f"{stem}-{number}.html"
        pages[name] = file
    return pages


def _write_sheets(out: Path, table: Ranking, plan: Plan) -> None:
    rows = standing_rows(table, plan)
    for name, header, lines in [
        ("standings.csv", list(rows[0]), [list(row.values()) for row in rows]),
        ("matches.csv", MATCH_COLUMNS, match_rows(table)),
    ]:
        # Excel needs a BOM to read accents, and plain ASCII is better off without one.
        plain = all((bot.name + bot.submission).isascii() for bot in plan.bots)
        with _replacing(out / name, "utf-8" if plain else "utf-8-sig") as file:
            write_csv(file, header, lines)


def _write_report(out: Path, table: Ranking, plan: Plan) -> None:
    folder, pages = out / "report", page_names(plan.names)
    (folder / "bots").mkdir(parents=True, exist_ok=True)
    bot_page, index = (
        _template(name, table=table, plan=plan) for name in ("bot.html", "index.html")
    )
    with (
        open_for_reading(str(out / DEFAULT_DB), records.SCHEMA) as matches,
        open_for_reading(str(out / store.OWN_FILE), store.SCHEMA) as own,
    ):
        for row in table.standings:
            page = BotPage(row, matches, own)
            replays = {each.record.id: (each.record, each.rounds) for each in page.replays}
            with _replacing(folder / "bots" / pages[row.name]) as file:
                file.write(bot_page.render(row=row, page=page, data=replays))
        data = table_data(table, plan) | {"pages": list(pages.items())}
        ranked_by = map(label, RANKED_BY[plan.format])
        with _replacing(folder / "index.html") as file:
            file.write(index.render(data=data, ranked_by=ranked_by, log=store.read_log(own)))
    for path in (folder / "bots").glob("*.html"):
        if path.name not in pages.values():
            path.unlink()


def _template(name: str, **values: object) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_function"] = lambda data, **_: msgspec.json.encode(
        data
    ).decode()
    environment.filters |= {
        "halves": lambda points: f"{int(points) or ''}½" if points % 1 else int(points),
        "setting": shown,
        "signed": lambda number: f"{round(number):,}".replace("-", "−"),
        "moment": lambda at: datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%d %H:%M:%S UTC"),
    }
    styles = (*_STYLES, STATIC / "page.css", STATIC / "report.css")
    values["style"] = Markup("\n".join(path.read_text("utf-8") for path in styles))
    imports = files.embedded_imports(_FOLDERS, _SCRIPTS[name])
    return environment.get_template(
        name, globals=values | {"imports": imports, "script": _SCRIPTS[name][0]}
    )


@contextlib.contextmanager
def _replacing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A kill leaves the old file or the new one, never a part."""
    unfinished = path.with_name(f".{path.name}.part")
    with unfinished.open("w", encoding=encoding, errors="replace", newline="") as file:
        yield file
    unfinished.replace(path)
