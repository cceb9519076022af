"""Writing the results: two CSV files, and a report that opens from disk."""

from datetime import UTC, datetime
from pathlib import Path

import jinja2
import msgspec
from markupsafe import Markup

from gamehall.contest.game import Game
from gamehall.contest.tournament import store
from gamehall.contest.tournament.plan import Plan, shown
from gamehall.contest.tournament.report.bot_page import BotPage
from gamehall.contest.tournament.report.sheets import (
    MATCH_COLUMNS,
    label,
    match_rows,
    standing_rows,
    table_data,
)
from gamehall.outputs import page_names, write_sheet, write_text
from gamehall.ranking.standings import RANKED_BY, Ranking
from gamehall.storage.files import open_for_reading
from gamehall.web import files

STATIC = Path(__file__).with_name("static")


def write_results(game: Game, out: Path, table: Ranking, plan: Plan) -> None:
    rows = standing_rows(game.facts, table, plan)
    write_sheet(out / "standings.csv", list(rows[0]), [list(row.values()) for row in rows])
    write_sheet(out / "matches.csv", MATCH_COLUMNS, match_rows(table))
    _write_report(game, out, table, plan)


def _write_report(game: Game, out: Path, table: Ranking, plan: Plan) -> None:
    facts, folder, pages = game.facts, out / "report", page_names(plan.names)
    templates = _templates(game, table, plan)
    bot_template = templates.get_template("bot.html")
    replay_scripts = _replay_scripts(game)
    with (
        open_for_reading(str(out / facts.records_file), facts.records) as matches,
        open_for_reading(str(out / store.OWN_FILE), store.SCHEMA) as own,
    ):
        for row in table.standings:
            page = BotPage(game, row, matches, own)
            replays = {each.replay.match.id: each.replay for each in page.matches}
            text = bot_template.render(
                row=row,
                page=page,
                data=replays,
                script="tournament/replays.js",
                imports=replay_scripts,
            )
            write_text(folder / "bots" / pages[row.name], text)
        log = store.read_log(own)

    table_scripts = ["tournament/overview.js", "tournament/tables.js", "shared/dom.js"]
    text = templates.get_template("index.html").render(
        data=table_data(facts, table, plan) | {"pages": list(pages.items())},
        ranked_by=[label(name) for name in RANKED_BY[plan.format]],
        log=log,
        script="tournament/overview.js",
        imports=files.embedded_imports({"tournament": STATIC}, table_scripts),
    )
    write_text(folder / "index.html", text)
    for path in (folder / "bots").glob("*.html"):
        if path.name not in pages.values():
            path.unlink()


def _replay_scripts(game: Game) -> dict[str, str]:
    """For a bot's page. Our script knows the game's `replay.js` as `game/replay.js`."""
    viewer = game.facts.viewer
    folders = {"tournament": STATIC, "game": viewer.folder, game.facts.name: viewer.folder}
    scripts = ["tournament/replays.js", "game/replay.js", *viewer.scripts]
    return files.embedded_imports(folders, scripts)


def _templates(game: Game, table: Ranking, plan: Plan) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_function"] = _to_json
    templates.filters |= {
        "halves": _with_halves,
        "setting": shown,
        "signed": lambda number: f"{round(number):,}".replace("-", "−"),
        "moment": lambda at: datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%d %H:%M:%S UTC"),
    }
    viewer = game.facts.viewer
    styles = [files.STATIC / "theme.css"]
    styles += [viewer.folder / name for name in viewer.styles]
    styles += [STATIC / "page.css", STATIC / "report.css"]
    templates.globals |= {
        "game": game.facts,
        "table": table,
        "plan": plan,
        "style": Markup("\n".join(path.read_text("utf-8") for path in styles)),
    }
    return templates


def _to_json(data: object, **_options: object) -> str:
    return msgspec.json.encode(data).decode()


def _with_halves(points: float) -> str:
    whole = int(points)
    if points == whole:
        return str(whole)
    return f"{whole}½" if whole else "½"
