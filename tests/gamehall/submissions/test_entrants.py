import os
import zipfile

import pytest

from gamehall.errors import GamehallError
from gamehall.submissions import contents
from gamehall.submissions.classes import find_entrants, is_class
from gamehall.submissions.commands import command_text
from gamehall.submissions.contents import open_files
from gamehall.submissions.entrants import entrant_at
from gamehall.submissions.files import write_out
from gamehall.submissions.portable import made_portable
from tests.support.tournament import write_files, write_zip

JAVA_MAIN = "class X { public static void main(String[] args) {} }"
C_MAIN = "int main(void) { return 0; }"


@pytest.mark.parametrize(
    ("files", "folder", "run"),
    [
        ({"anything.py": "", "README.md": ""}, "", "python anything.py"),
        ({"homework/bot.py": "", "__MACOSX/homework/._bot.py": ""}, "homework", "python bot.py"),
        ({"play.py": "import board", "board.py": "", "test_board.py": ""}, "", "python play.py"),
        ({"main.py": "from bot import x", "bot.py": "__name__ == 1"}, "", "python main.py"),
        ({"bot.py": "", "tune.py": "import bot", "lib/x.py": ""}, "", "python tune.py"),
        ({"bot.py": "if __name__ == 1: 0", "tune.py": "import bot"}, "", "python bot.py"),
        ({"client.py": "", "server.py": "", "venv/bin/x.py": ""}, "", "python client.py"),
        ({"mine.py": "", "arena.py": "s.listen(2)"}, "", "python mine.py"),
        ({"src/main.py": "from src import logic", "src/logic.py": ""}, "", "python -m src.main"),
        ({"a/k/__main__.py": "from .x import y", "a/k/x.py": ""}, "a", "python -m k.__main__"),
        ({"k/main.py": "import k.x", "k/k/x.py": ""}, "k", "python main.py"),
        ({"k/main.py": "from k import x", "k/k.py": ""}, "k", "python main.py"),
        ({"bot.toml": "newline = true", "a.py": ""}, "", "python a.py"),
        ({"-v.py": ""}, "", "python ./-v.py"),
        ({"a.js": "require('./b')", "b.js": "", "node_modules/c/c.js": ""}, "", "node a.js"),
        ({"a.js": "", "b.js": "", "package.json": '{"main": "b.js"}'}, "", "node b.js"),
        ({"X.java": JAVA_MAIN, "Y.java": "// void main("}, "", "java -cp arena-classes:. X"),
        (
            {"p/src/a/X.java": f"package a;\n{JAVA_MAIN}", "p/x.md": ""},
            "p",
            "java -cp arena-classes:src:. a.X",
        ),
        ({"bot.jar": ""}, "", "java -jar bot.jar"),
        ({"v2/bot.toml": 'run = "./a -x"', "v2/a.py": "", "v2/b.py": ""}, "v2", "./a -x"),
        ({"bot.toml": 'run = ["a b", "c"]\nauthor = "me"'.encode("utf-16")}, "", "'a b' c"),
    ],
)
def test_the_obvious_program_is_recognised(tmp_path, files, folder, run):
    for path in (write_files(tmp_path / "bot", files), write_zip(tmp_path / "bot.zip", files)):
        entrant = entrant_at(path)
        assert entrant.problem is None
        assert (entrant.recipe.folder, command_text(entrant.recipe.run)) == (folder, run)


def test_a_native_build_takes_the_other_sources_but_not_included_ones_or_tests(tmp_path):
    files = {"src/main.cpp": f'#include "inline.cpp"\n{C_MAIN}', "src/inline.cpp": ""}
    files |= {"src/board.cpp": "", "include/board.h": "", "src/test_board.cpp": C_MAIN}
    build = entrant_at(write_files(tmp_path, files)).recipe.build
    assert build[0] == "g++" and "-Iinclude" in build
    assert [word for word in build if word.endswith(".cpp")] == ["src/main.cpp", "src/board.cpp"]


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"a.py": "", "b.py": ""}, "ambiguous which program is the bot: a.py and b.py"),
        ({"bot.py": "", "main.py": ""}, "ambiguous"),
        ({"bot.py": "", "X.java": JAVA_MAIN}, "ambiguous"),
        ({"old/bot.py": "", "new/x.py": ""}, "ambiguous"),
        ({"a.c": C_MAIN, "b.c": C_MAIN}, "ambiguous"),
        ({"a/bot.toml": "", "b/bot.toml": ""}, "ambiguous"),
        ({"essay.pdf": ""}, "essay.pdf: in none of the languages Python"),
        ({"bot.toml": 'command = "x"', "a.py": ""}, "there is 'command', but 'run' is missing"),
        ({"bot.toml": "run = python bot.py"}, "straight quotes"),
        ({"bot.toml": 'run = "a"\nbulid = "b"'}, "Did you mean 'build'?"),
        ({"bot.toml": 'run = "a"\nnewline = "yes"'}, "'newline' must be true or false"),
        ({"bot.toml": '[bot]\nrun = "a"'}, "without a heading"),
    ],
)
def test_what_is_unclear_is_said(tmp_path, files, problem):
    assert problem in entrant_at(write_files(tmp_path, files)).problem


def test_a_class_has_folders_zips_and_platform_downloads(tmp_path):
    write_files(tmp_path, {"Bot 1/a.py": "", "Bot_1/a.py": "", "x.pdf": "", ".git/a.py": ""})
    write_files(tmp_path, {"results/standings.csv": ""})
    write_zip(tmp_path / "Pe\u0301lda.ZIP", {"a.py": ""})
    write_zip(tmp_path / "Kim_17_file" / "upload.zip", {"a.py": ""})
    write_files(tmp_path, {"Kim_17_file/comment.txt": ""})
    entrants, remarks = find_entrants(tmp_path, skip=[tmp_path / "results"])
    names = ["Bot 1", "Bot_1", "Kim_17_file", "Példa"]
    assert [(each.name, each.problem) for each in entrants] == [(name, None) for name in names]
    assert remarks == ["x.pdf is left out: it is no folder, archive or source file."]
    assert is_class(tmp_path, "coords") and not is_class(tmp_path / "Bot 1", "coords")


def test_a_stray_source_file_does_not_turn_a_class_into_one_bot(tmp_path):
    bots = {"loose.py": "coords", "a/x.py": "m['coords']", "b/bot.toml": ""}
    assert is_class(write_files(tmp_path / "class", bots), "coords")
    one = {"main.py": "", "net/client.py": "m['coords']", "search/tree.py": ""}
    assert not is_class(write_files(tmp_path / "one", one), "coords")


def test_the_copy_loses_what_windows_editors_add_and_tools_cannot_bear(tmp_path):
    given = {"X.java": b"\xef\xbb\xbfclass X", "run": b"#!/bin/sh\r\nx\r\n", "a.txt": b"x\r\n"}
    with open_files([(str(write_files(tmp_path / "bot", given)), "")]) as files:
        write_out(made_portable(files), tmp_path / "copy")
    copied = [(tmp_path / "copy" / name).read_bytes() for name in given]
    assert copied == [b"class X", b"#!/bin/sh\nx\n", b"x\r\n"]


def test_bots_that_claim_one_name_go_by_their_files(tmp_path):
    named = {"a": "starter", "b": "starter", "c": "a", "d": "Own\\u001b[2J"}
    write_files(tmp_path, {f"{f}/bot.toml": f'run="x"\nname="{name}"' for f, name in named.items()})
    write_zip(tmp_path / "b.zip", {"x.py": ""})
    names = [entrant.name for entrant in find_entrants(tmp_path).entrants]
    assert len(set(names)) == 5 and "starter" not in names and "Own\\x1b[2J" in names


@pytest.mark.parametrize("name", ["nothing", "empty"])
def test_a_missing_or_empty_class_is_refused(tmp_path, name):
    (tmp_path / "empty").mkdir()
    with pytest.raises(GamehallError, match="folder"):
        find_entrants(tmp_path / name)


def test_the_digest_follows_contents_but_not_dates_caches_or_packing(tmp_path):
    folder = write_files(tmp_path / "a", {"bot.py": "1", "x/y.txt": "2"})
    before = entrant_at(folder).digest
    os.utime(folder / "bot.py", (1, 1))
    write_files(folder, {"__pycache__/bot.pyc": ""})
    packed = write_zip(tmp_path / "a.zip", {"x/y.txt": "2", "bot.py": "1"})
    assert entrant_at(folder).digest == entrant_at(packed).digest == before
    assert entrant_at(write_files(folder, {"x/y.txt": "3"})).digest != before


@pytest.mark.parametrize("name", ["../x.py", "/tmp/x.py", "a/../../x.py", "..\\x.py", "C:/x.py"])
def test_a_zip_never_reaches_outside_its_folder(tmp_path, name):
    path = write_zip(tmp_path / "a.zip", {"bot.py": "", name: ""})
    assert "points outside its folder" in entrant_at(path).problem


def test_a_link_in_a_zip_is_not_made(tmp_path):
    link = zipfile.ZipInfo("door")
    link.external_attr = 0o120777 << 16
    path = write_zip(tmp_path / "a.zip", {link: str(tmp_path), "door/x.py": ""})
    with open_files(entrant_at(path).parts) as files:
        write_out(made_portable(files), tmp_path / "copy")
    assert (tmp_path / "copy/door/x.py").exists() and not (tmp_path / "x.py").exists()


def test_zips_beyond_the_limits_or_damaged_cost_only_their_bot(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "MAX_BYTES", 2 * 1024**2)
    monkeypatch.setattr(contents, "MAX_FILES", 10)
    write_zip(tmp_path / "big.zip", {"bot.py": bytes(3 * 1024**2)})
    write_zip(tmp_path / "bzip.zip", {"bot.py": ""}, zipfile.ZIP_BZIP2)
    write_zip(tmp_path / "many.zip", {f"{n}.txt": "" for n in range(11)})
    whole = write_zip(
        tmp_path / "sound.zip", {"bot.py": "print(1)"}, zipfile.ZIP_STORED
    ).read_bytes()
    write_files(tmp_path, {"cut.zip": whole[:50], "flipped.zip": whole.replace(b"(1)", b"(2)")})
    *problems, sound = (entrant.problem for entrant in find_entrants(tmp_path).entrants)
    causes = ["more than 2 MB", "unusual compression", "damaged", "damaged", "more than 10 files"]
    assert all(cause in problem for cause, problem in zip(causes, problems, strict=True))
    assert sound is None
