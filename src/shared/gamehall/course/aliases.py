"""The name under which classmates see a team on the ladder."""

import re
import unicodedata
from collections.abc import Collection
from sqlite3 import Connection

from gamehall.course.queries import teams
from gamehall.course.refusal import Refusal
from gamehall.submissions.entrants import clean_name

MAX_ALIAS = 30


def set_alias(db: Connection, team: int, written: str, levels: Collection[str]) -> None:
    alias = clean_name(written)
    if not 0 < len(alias) <= MAX_ALIAS:
        raise Refusal(400, f"A name has 1 to {MAX_ALIAS} characters.")
    folded = _folded(alias)
    if folded in map(_folded, levels):
        raise Refusal(409, f"The name '{alias}' is that of a built-in level. Choose another.")
    taken = {_folded(each) for each in teams.other_aliases(db, team)}
    # A team that has chosen no alias is shown as "bot" with a number.
    is_anothers_default = re.fullmatch(r"bot \d+", folded) and folded != teams.first_alias(db, team)
    if is_anothers_default or folded in taken:
        raise Refusal(409, f"The name '{alias}' is taken. Choose another.")
    teams.set_alias(db, team, alias)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
