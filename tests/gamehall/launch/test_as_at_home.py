"""A program that runs for its author runs for us, or its message names the cause."""

import unicodedata
import zipfile

import pytest

from gamehall.launch.launcher import open_launcher
from gamehall.launch.meeting import meet
from gamehall.submissions.classes import find_entrants
from gamehall.submissions.entrants import entrant_at
from tests.support.commands import require
from tests.support.tournament import launch_settings, write_files


async def said_by(entrant):
    """What it prints, or else why it cannot."""
    require("bwrap")
    async with open_launcher(launch_settings("bwrap")) as launcher:
        built = await launcher.build(entrant)
        async with meet(launcher, built) as bot:
            return bot.output.text() or f"{bot.problem} {built.output}"


def java(body, head=""):
    main = f"public static void main(String[] a) throws Exception {{ {body} }}"
    return f"{head}public class Bot {{ {main} }}"


BOOK = 'System.out.println((char) Bot.class.getResource("%s").openStream().read() + "k");'
OTHER = '// Őrült szűk mező, kész\nclass Other { static String WORD = "ok"; }'
PRINTS = "print('ok')"
C = "#include <stdio.h>\n%s\nint main(void) { puts(WORD); }"
WINSOCK = """#include <WinSock2.h>
#include <WS2tcpip.h>
#include <iostream>
#pragma comment(lib, "Ws2_32.lib")
int main() {
    WSADATA data; WSAStartup(MAKEWORD(2, 2), &data);
    SOCKET s = socket(AF_INET, SOCK_STREAM, IPPROTO_TCP);
    if (s != INVALID_SOCKET && closesocket(s) != SOCKET_ERROR) std::cout << "ok" << std::endl;
    return WSACleanup();
}"""
RUNS = {
    "Java in two encodings": ("javac", {
        "Bot.java": java('int lépés = 1; System.out.println(Other.WORD);').encode(),
        "Other.java": OTHER.encode("cp1250"),
    }),
    "a resource beside the source": ("javac", {
        "src/a/Bot.java": java(BOOK % "book.txt", "package a;\n"), "src/a/book.txt": "o",
        "x.iml": "",
    }),
    "a resource folder, and a second download": ("javac", {
        "src/main/java/Bot (1).java": java(BOOK % "/book.txt"), "src/main/resources/book.txt": "o",
    }),
    "a class path of Windows": ("javac", {
        "src/Bot.java": java('System.out.println("ok");'),
        "bot.toml": 'build = "javac -d out src\\Bot.java"\nrun = \'java.exe -cp "out;lib" Bot\'',
    }),
    "Visual Studio": ("g++", {"Bot/Source.CPP": WINSOCK.replace("\n", "\r\n").encode("utf-16")}),
    "a header in another case": ("gcc", {
        "main.c": C % '#include "Inc\\board.H"', "inc/Board.h": '#define WORD "ok"',
    }),
    "a program called .exe": ("gcc", {
        "a.c": C % '#define WORD "ok"', "a.exe": b"MZ..",
        "bot.toml": 'build = "gcc a.c -o a"\nrun = "a.exe"',
    }),
    "a module in another case": ("node", {
        "bot.js": "console.log(require('./board'))", "Board.js": "module.exports = 'ok'",
    }),
    "a data file from the project's top": ("sh", {
        "src/bot.py": r'print(open("Data\\book.txt").read())', "data/Book.txt": "ok",
    }),
    "an import from the project's top": ("sh", {
        "src/bot.py": "import lib.words", "lib/words.py": PRINTS,
        "bot.toml": 'run = "py -3 src\\bot.py"',
    }),
    "accents as macOS stores them": ("sh", {
        "bot.py": "import mező", unicodedata.normalize("NFD", "mező.py"): PRINTS,
    }),
    "a script of PowerShell's making": ("sh", {"bot.py": PRINTS.encode("utf-16")}),
    "CRLF in a script": ("sh", {"go.sh": "true\r\necho ok\r\n", "bot.toml": "run='sh go.sh'"}),
    "a no-break space in a command": ("sh", {"a.py": PRINTS, "bot.toml": 'run = "python\xa0a.py"'}),
}  # fmt: skip


@pytest.mark.parametrize("case", RUNS)
async def test_what_an_editor_or_a_system_has_done_makes_no_difference(tmp_path, case):
    program, files = RUNS[case]
    require(program)
    assert await said_by(entrant_at(write_files(tmp_path, files))) == "ok\n"


async def test_a_zip_file_with_names_in_a_code_page_runs(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "anna.zip", "w") as archive:
        archive.writestr("bot.py", "import mező")
        archive.writestr("mezX.py", PRINTS)
    path.write_bytes(path.read_bytes().replace(b"mezX", "mező".encode("cp852")))
    assert await said_by(entrant_at(path)) == "ok\n"


async def test_a_roster_may_write_paths_with_backslashes(tmp_path):
    write_files(
        tmp_path, {"s/anna/bot.py": PRINTS, "c.csv": "name,command\na,python s\\anna\\bot.py"}
    )
    assert await said_by(find_entrants(tmp_path / "c.csv").entrants[0]) == "ok\n"


@pytest.mark.parametrize(
    ("files", "causes"),
    [
        ({"bot.toml": 'run\xa0= "python a.py"'}, ["U+00A0 NO-BREAK SPACE"]),
        ({"bot.toml": 'run =\xa0"python a.py"'}, ["U+00A0 NO-BREAK SPACE"]),
        ({"bot.toml": "run = „python a.py”"}, ["QUOTATION MARK", "straight quotes"]),
        ({"bot.toml": 'run = "python gone\\bot.py"'}, ["backslash"]),
        ({"bot.toml": 'run = "python gone\\main.py"'}, ["backslash"]),
        ({"bot.toml": "run = 'C:\\Python\\python.exe a.py'"}, ["backslash"]),
        ({"bot.toml": 'run = "bot.exe"', "bot.exe": b"MZ.."}, ["bot.exe was compiled for Windows"]),
        (
            {"Bot.class": "", "a.py.txt": "", "Board.java": "class Board {}", "tests/b.py": ""},
            [
                "Bot.class: compiled",
                "a.py.txt: source with a second",
                "Board.java: without a main",
                "tests/b.py: hidden",
            ],
        ),
    ],
)
async def test_what_cannot_run_gets_the_file_and_the_cause(tmp_path, files, causes):
    said = await said_by(entrant_at(write_files(tmp_path, files)))
    assert all(cause in said for cause in causes), said


async def test_what_a_c_program_printed_before_it_hung_is_kept(tmp_path):
    require("gcc")
    source = '#include <stdio.h>\nint main(void) { printf("thinking\\n"); for (;;); }'
    async with open_launcher(launch_settings("none", start_time=2)) as launcher:
        built = await launcher.build(entrant_at(write_files(tmp_path, {"a.c": source})))
        async with meet(launcher, built) as bot:
            assert bot.output.text() == "thinking\n"


async def test_localhost_resolves_as_boost_asio_asks_for_it(tmp_path):
    source = (
        "from socket import *\n"
        "for host in 'localhost', '127.0.0.1':\n"
        "    print(getaddrinfo(host, 1, AF_INET, flags=AI_ADDRCONFIG)[0][4][0])"
    )
    assert await said_by(entrant_at(write_files(tmp_path, {"a.py": source}))) == "127.0.0.1\n" * 2
