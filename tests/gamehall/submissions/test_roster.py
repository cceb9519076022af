import pytest

from gamehall.errors import GamehallError
from gamehall.submissions.classes import find_entrants
from gamehall.submissions.contents import open_files
from gamehall.submissions.roster import parse_roster
from tests.support.tournament import write_files

pytestmark = pytest.mark.portable

CLEAN = "name,command,folder\nŐsz Éva,python3 bot.py,eva\nBob,./bot --depth 3,\n"
ROWS = [("Ősz Éva", "python3 bot.py", "eva"), ("Bob", "./bot --depth 3", "")]
SAVED = {
    "clean": CLEAN.encode(),
    "semicolons": CLEAN.replace(",", ";").encode(),
    "tabs in UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-be"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "code page": CLEAN.encode("cp1250"),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "title row": f"Class of 2026, group B,,\n,,\n{CLEAN}".encode(),
    "separator line": f"sep=;\n{CLEAN.replace(',', ';')}".encode(),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "other case and spaces": CLEAN.replace("name,command,", " Name , COMMAND, ").encode(),
    "quotes": CLEAN.replace("python3 bot.py", '"python3 bot.py"').encode(),
    "other columns": "".join(f"id,{line},x\n" for line in CLEAN.splitlines()).encode(),
    "a short last row": CLEAN.rstrip(",\n").encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_roster_reads_the_same_however_it_was_saved(how):
    rows, remarks = parse_roster(SAVED[how])
    assert [row[1:] for row in rows] == ROWS
    assert bool(remarks) == (how == "code page")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"PK\x03\x04...", "a workbook"),
        (b"student,program\na,b\n", "no row has the column titles 'name', and 'command' or"),
        (b"name,command,name\na,b,c\n", "two columns 'name'"),
        (b"name,command\n,./bot\n", "line 2 has no name"),
        (b"name,command\n\na,./bot 1,2\n", "line 3 has more cells"),
        (b'name,command\na,"./bot\nb,./bot\n', "line 2 has a line break in a cell, or an unclosed"),
        (b'name,command\n"a,./bot\nb,./bot\n', "line 2 has a line break in a cell, or an unclosed"),
        (b"name,command\na,./bot\na,./other\n", "lines 2 and 3 both have the name 'a'"),
        (b"name,command\na,./bot 'x\n", "the command in line 2: no closing quotation"),
        (b"name,command\n", "no bots"),
    ],
)
def test_an_unreadable_roster_names_the_cause(tmp_path, content, cause):
    (tmp_path / "class.csv").write_bytes(content)
    with pytest.raises(GamehallError, match=cause):
        find_entrants(tmp_path / "class.csv")


def test_a_roster_of_names_and_folders_needs_no_commands(tmp_path):
    write_files(tmp_path, {"class.csv": "name,folder\nAnn,a\n", "a/bot.py": "print()"})
    (ann,), remarks = find_entrants(tmp_path / "class.csv")
    assert (ann.name, ann.problem, ann.recipe.run[-1], remarks) == ("Ann", None, "bot.py", [])


def test_a_row_without_a_command_is_not_dropped_in_silence(tmp_path):
    write_files(tmp_path, {"class.csv": "name,command\na,./bot\nb,\n"})
    entrants, remarks = find_entrants(tmp_path / "class.csv")
    assert [entrant.name for entrant in entrants] == ["a"]
    assert "line 3 (b)" in remarks[0]


def brought(entrant):
    with open_files(entrant.parts) as files:
        return [str(file.path) for file in files]


def test_a_folder_is_found_beside_the_roster_and_a_wrong_one_costs_only_its_bot(tmp_path):
    roster = "name,command,folder\na,./run,bots\\a\nb,./run,nowhere\nc,,bots/c\n"
    files = {"bots/a/run": "", "bots/a/bot.toml": 'build = "make"', "bots/c/bot.py": ""}
    a, b, c = find_entrants(write_files(tmp_path, files | {"r.csv": roster}) / "r.csv").entrants
    assert (a.recipe.run, a.recipe.build, a.problem) == (("./run",), ("make",), None)
    assert "nowhere cannot be read" in b.problem
    assert c.recipe.language == "Python"


def test_a_row_without_a_folder_brings_its_own_files_and_nobody_elses(tmp_path):
    roster = f"name,command\na,python3 a/bot.py\nb,python3 b.py\nc,python3 {tmp_path}/c.py\n"
    files = {"a/bot.py": "", "a/helper.py": "", "b.py": "", "c.py": "", "r.csv": roster}
    a, b, c = find_entrants(write_files(tmp_path, files) / "r.csv").entrants
    assert (brought(a), brought(b), brought(c)) == (["a/bot.py", "a/helper.py"], ["b.py"], ["c.py"])
    assert c.recipe.run == ("python3", "./c.py")


@pytest.mark.parametrize(
    ("name", "page"),
    [
        *((name, "cp1250") for name in ("Szőke Győző", "Szűcs Gergő", "Őri Benő", "Kovács Éva")),
        *((name, "cp1252") for name in ("José Muñoz", "João Simões", "Søren Kjær", "Hélène Côté")),
    ],
)
def test_one_accented_name_in_a_code_page_is_read_as_in_release_1(name, page):
    rows, _ = parse_roster(f"name,command\r\n{name},python3 bot.py\r\nBob,./b\r\n".encode(page))
    assert rows[0].name == name
