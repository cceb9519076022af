"""Writing the results: two CSV files, and a report that opens from disk."""

from datetime import UTC, datetime
from pathlib import Path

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
from gamehall.outputs import page_names, write_sheet, write_text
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


def write_results(out: Path, table: Ranking, plan: Plan) -> None:
    rows = standing_rows(table, plan)
    write_sheet(out / "standings.csv", list(rows[0]), [list(row.values()) for row in rows])
    write_sheet(out / "matches.csv", MATCH_COLUMNS, match_rows(table))
    _write_report(out, table, plan)


def _write_report(out: Path, table: Ranking, plan: Plan) -> None:
    folder, pages = out / "report", page_names(plan.names)
    bot_page, index = (
        _template(name, table=table, plan=plan) for name in ("bot.html", "index.html")
    )
    with (
        open_for_reading(str(out / DEFAULT_DB), records.SCHEMA) as matches,
        open_for_reading(str(out / store.OWN_FILE), store.SCHEMA) as own,
    ):
        for row in table.standings:
            page = BotPage(row, matches, own)
            replays = {
                each.record.id: (each.record, each.rounds, each.analyses) for each in page.replays
            }
            write_text(
                folder / "bots" / pages[row.name], bot_page.render(row=row, page=page, data=replays)
            )
        data = table_data(table, plan) | {"pages": list(pages.items())}
        ranked_by = map(label, RANKED_BY[plan.format])
        write_text(
            folder / "index.html",
            index.render(data=data, ranked_by=ranked_by, log=store.read_log(own)),
        )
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
