"""Classes as platforms hand them out, and submissions in every kind of wrapping."""

import struct
import subprocess
import zlib

import openpyxl
import pytest

from gamehall.submissions import contents
from gamehall.submissions.classes import find_entrants, is_class, unpacked
from gamehall.submissions.contents import open_files
from gamehall.submissions.downloads import identify
from gamehall.submissions.entrants import entrant_at
from tests.support.commands import require
from tests.support.tournament import tarred, write_files, write_zip, zipped


def contents_of(entrant):
    with open_files(entrant.parts) as files:
        return {str(file.path): file.head().decode() for file in files}


@pytest.fixture(params=["zipped", "unpacked", "in a folder of its zip"])
def read(request, tmp_path):
    def read(files):
        if request.param == "unpacked":
            path = write_files(tmp_path / "class", files)
        else:
            top = "" if request.param == "zipped" else "class/"
            path = write_zip(tmp_path / "class.zip", {top + name: files[name] for name in files})
        assert is_class(path, "coords")
        with unpacked(path) as folder:
            entrants, remarks = find_entrants(folder)
            found = {e.name: (e.id, e.late, e.reply, e.problem or contents_of(e)) for e in entrants}
        return found, " ".join(remarks)

    return read


def test_a_canvas_download(read):
    found, remarks = read(
        {
            "kovácsanna_11_501_bot.py": "old",
            "kovácsanna_11_1502_bot-1.py": "open('level-1.txt')",
            "kovácsanna_11_503_level-1.txt": "1",
            "nagybéla_LATE_12_600_my_bot_2-3.zip": zipped({"x/bot.py": "b"}),
            "nagybéla_LATE_12_text.html": "sorry",
            "kisséva_13_link.html": "",
            "kisséva_14_700_bot.py": "e",
            "LATE_anon_Ab3xZ_800_bot.js": "j",
            "notes.docx": "",
        }
    )
    assert found == {
        "anon_Ab3xZ": ("anon_Ab3xZ", True, "", {"bot.js": "j"}),
        "kisséva (13)": (
            "13",
            False,
            "",
            "Only typed text or a link was handed in, and no file.",
        ),
        "kisséva (14)": ("14", False, "", {"bot.py": "e"}),
        "kovácsanna": (
            "11",
            False,
            "",
            {"bot.py": "open('level-1.txt')", "level-1.txt": "1"},
        ),
        "nagybéla": ("12", True, "", {"x/bot.py": "b"}),
    }
    for name in ("kovácsanna_11_501_bot.py", "nagybéla_LATE_12_text.html", "notes.docx"):
        assert f"{name} is left out" in remarks


@pytest.mark.parametrize(
    ("name", "beside", "owner", "own_name"),
    [
        ("team_1_4711_9001_Bot.java", [], ("team_1", "4711"), "Bot.java"),
        ("team_1_4711_9001_Bot.java", ["solo_700_9002_a.py"], ("team_1", "4711"), "Bot.java"),
        ("team_1_LATE_4711_9001_Bot.java", [], ("team_1", "4711"), "Bot.java"),
        ("team_1_4711_text.html", [], ("team_1", "4711"), None),
        ("ann_4711_9001_2_bot.py", [], ("ann", "4711"), "2_bot.py"),
        ("ann_4711_9001_20261201_bot.py", [], ("ann", "4711"), "20261201_bot.py"),
        ("ann_11_501_2026_bot.py", ["bob_12_600_a.py"], ("ann", "11"), "2026_bot.py"),
        ("ann_11_501_bot_1_22_333_x.py", [], ("ann", "11"), "bot_1_22_333_x.py"),
    ],
)
def test_a_number_in_a_name_is_not_taken_for_an_id(name, beside, owner, own_name):
    item = identify([name, *beside])[name]
    assert (item.owner, item.own_name) == (owner, own_name)


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_a_moodle_download(read, joint):
    found, remarks = read(
        {
            f"Kovács Anna_71_assignsubmission_file{joint}bot.py": "a",
            f"Kovács Anna_71_assignsubmission_file{joint}my_board.py": "b",
            f"Kovács Anna_71_assignsubmission_onlinetext{joint}onlinetext.html": "",
            f"Résztvevő_72_assignsubmission_file{joint}h.zip": zipped({"bot.py": "c"}),
        }
    )
    assert found == {
        "Kovács Anna": (
            "71",
            False,
            f"Kovács Anna_71_assignsubmission_file{joint}",
            {"bot.py": "a", "my_board.py": "b"},
        ),
        "Résztvevő": ("72", False, f"Résztvevő_72_assignsubmission_file{joint}", {"bot.py": "c"}),
    }
    assert "onlinetext" in remarks


def test_loose_files_and_folders_of_versions(read):
    found, remarks = read(
        {
            "anna.py": "coords = 1",
            "bela.js": "coords",
            "cili/Isola/Version 2/bot.py": "coords = 2",
            "cili/Isola/Version 10/bot.py": "coords = 10",
        }
    )
    assert {name: each[3] for name, each in found.items()} == {
        "anna": {"anna.py": "coords = 1"},
        "bela": {"bela.js": "coords"},
        "cili": {"bot.py": "coords = 10"},
    }
    assert "Version 2 is left out" in remarks


def rar(name, content):
    """Version 4 with one stored file, after the maker's technote."""

    def block(kind, flags, body):
        rest = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(rest) & 0xFFFF) + rest

    size, crc = len(content), zlib.crc32(content)
    file = struct.pack("<IIBIIBBHI", size, size, 3, crc, 0, 20, 0x30, len(name), 0o100644) + name
    return b"Rar!\x1a\x07\0" + block(0x73, 0, bytes(6)) + block(0x74, 0x8000, file) + content


WORK = {"bot.py": b"pass"}
WRAPPED = {
    **{f"a.tar.{kind}": tarred(WORK, f"w:{kind}") for kind in ("gz", "bz2", "xz")},
    "a.tar": tarred(WORK, "w"),
    "a.rar": rar(b"bot.py", b"pass"),
    "renamed.zip": rar(b"bot.py", b"pass"),
    "nested.zip": zipped({"b.tgz": tarred({"c.zip": zipped(WORK)})}),
}


@pytest.mark.parametrize("name", WRAPPED)
def test_any_archive_gives_the_same_submission(tmp_path, name):
    wrapped = entrant_at(write_files(tmp_path, {name: WRAPPED[name]}) / name)
    assert wrapped.digest == entrant_at(write_files(tmp_path / "plain", WORK)).digest
    assert wrapped.name == name.partition(".")[0] and wrapped.problem is None


def test_a_7z_archive(tmp_path):
    pack = [require("bsdtar"), "-a", "-cf", "a.7z", "bot.py"]
    subprocess.run(pack, cwd=write_files(tmp_path, WORK), check=True)
    assert contents_of(entrant_at(tmp_path / "a.7z")) == {"bot.py": "pass"}


def test_an_archive_beside_a_program_stays_shut(tmp_path):
    entrant = entrant_at(write_files(tmp_path, {**WORK, "book.zip": zipped({"x.py": ""})}))
    with open_files(entrant.parts) as files:
        assert [str(file.path) for file in files] == ["book.zip", "bot.py"]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (tarred({f"{n}.tgz": tarred({"x": bytes(600_000)}) for n in range(2)}), "more than 1 MB"),
        (tarred({"../bot.py": b""}), "points outside"),
        (tarred(WORK)[:40], "damaged"),
        (b"7z\xbc\xaf\x27\x1c" + b"x" * 50, "damaged"),
        (rar(b"bot.py", b"pass")[:30], "damaged"),
        (b"Rar!\x1a\x07\x01\0" + b"x" * 50, "damaged"),
    ],
    ids=range(6),
)
def test_limits_hold_over_all_archives_and_damage_is_named(tmp_path, monkeypatch, content, problem):
    monkeypatch.setattr(contents, "MAX_BYTES", 1024**2)
    said = entrant_at(write_files(tmp_path, {"a.tgz": content}) / "a.tgz").problem
    assert problem in said and "None" not in said


def test_a_roster_may_be_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Class of 2026"], [], ["Name", "Command", "Folder"], ["Ősz Éva", None, 2026]]:
        book.active.append(row)
    book.save(write_files(tmp_path, {"2026/bot.py": ""}) / "class.xlsx")
    (entrant,) = find_entrants(tmp_path / "class.xlsx").entrants
    assert (entrant.name, entrant.recipe.language) == ("Ősz Éva", "Python")
