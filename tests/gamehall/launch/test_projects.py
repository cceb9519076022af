"""Real projects, and their libraries from package sources on loopback."""

import contextlib
import functools
import http.server
import json
import socket
import threading

import pytest

from gamehall.errors import GamehallError
from gamehall.launch import fetching
from gamehall.launch.launcher import open_launcher
from gamehall.launch.meeting import meet
from gamehall.launch.requirements import requirements_of
from gamehall.submissions.entrants import entrant_at
from tests.support.commands import require
from tests.support.ports import dead_port
from tests.support.tournament import launch_settings, tarred, write_files, zipped


async def said_by(folder, files, **settings):
    require("bwrap")
    async with open_launcher(launch_settings("bwrap", **settings)) as launcher:
        built = await launcher.build(entrant_at(write_files(folder / "bot", files)))
        async with meet(launcher, built) as bot:
            return built.output * bool(built.problem) + bot.output.text() or bot.problem


NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": "import bot"}]})
C = "#include <stdio.h>\nint main(void) { puts(WORD); }"
PROJECTS = {
    "Makefile": ("make", {"a.c": C, "Makefile": "mine:\r\n\tcc -DWORD='\"ok\"' a.c -o mine\r\n"}),
    "a Makefile for Windows": ("make", {
        "a.c": f'#define WORD "ok"\n{C}', "Makefile": "all:\n\tgcc a.c -lws2_32",
    }),
    "CMake": ("cmake", {
        "src/a.c": C,
        "CMakeLists.txt": 'project(x C)\nadd_executable(x src/a.c)\n'
        'add_compile_definitions(WORD="ok")',
    }),
    "Cargo": ("cargo", {
        "Cargo.toml": '[package]\nname = "mine"\nversion = "0.1.0"',
        "src/main.rs": 'fn main() { println!("ok"); }', "build.rs": "fn main() {}",
    }),
    "Gradle": ("javac", {
        "app/build.gradle.kts": 'application { mainClass = "b.Second" }',
        "app/src/main/java/a/First.java": "package a; class First { void main() {} }",
        "app/src/main/java/b/Second.java": "package b; class Second { public static void "
        'main(String[] a) { System.out.println("ok"); } }',
    }),
    "pyproject.toml": ("sh", {
        "pyproject.toml": '[project.scripts]\nmine = "mine.cli:go"', "src/mine/__init__.py": "",
        "src/mine/cli.py": "from mine import w\ndef go(): print(w.W)", "src/mine/w.py": "W = 'ok'",
    }),
    "package.json": ("node", {
        "package.json": '{"scripts": {"start": "node src/b.js"}}', "a.js": "",
        "src/b.js": "console.log('ok')",
    }),
    "Kotlin": ("kotlinc", {
        "src/Bot.kt": "package isola\nfun main() { println(word()) }",
        "src/Words.kt": 'package isola\nfun word() = "ok"', "build.gradle.kts": "",
    }),
    "TypeScript": ("tsc", {
        "package.json": '{"type": "module"}', "src/word.ts": "export const word: string = 'ok';",
        "src/my bot.ts": "import net from 'net'; import { word } from './word';\n"
        "if (net.isIP('127.0.0.1')) console.log(word);", "src/shapes.d.ts": "",
    }),
    "a notebook": ("sh", {
        "words.py": "W = 'ok'",
        "Isola.ipynb": json.dumps({"cells": [
            {"cell_type": "markdown", "source": ["# My bot"]},
            {"cell_type": "code", "source": ["!pip install x\n", "import words"]},
            {"cell_type": "code", "source": "%%bash\nls -l"},
            {"cell_type": "code", "source": "%%time\nprint(words.W)", "outputs": ["x" * 2**21]},
        ]}),
    }),
}  # fmt: skip


@pytest.mark.parametrize("kind", PROJECTS)
async def test_a_project_is_built_and_run(tmp_path, kind):
    program, files = PROJECTS[kind]
    require(program)
    assert await said_by(tmp_path, files) == "ok\n"


@contextlib.contextmanager
def package_source(folder):
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = functools.partial(Quiet, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def python_source(url):
    info = {"METADATA": "Metadata-Version: 2.1\nName: word\nVersion: 1", "RECORD": ""}
    info["WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any"
    wheel = {f"word-1.dist-info/{name}": text for name, text in info.items()}
    return {"word/word-1-py3-none-any.whl": zipped({"word.py": "W = 'ok'", **wheel})}


def node_source(url):
    description = {"name": "word", "version": "1.0.0", "scripts": {"install": "exit 1"}}
    files = {"package.json": json.dumps(description), "index.js": "module.exports = 'ok'"}
    versions = {"1.0.0": {**description, "dist": {"tarball": f"{url}/word.tgz"}}}
    return {
        "word.tgz": tarred({f"package/{name}": text.encode() for name, text in files.items()}),
        "word": json.dumps({"name": "word", "versions": versions}),
    }


def go_source(url):
    module, place = "module example.test/word\n", "example.test/word/@v/v1.0.0"
    files = {"go.mod": module, "word.go": 'package word\nconst W = "ok"'}
    archive = zipped({f"example.test/word@v1.0.0/{name}": text for name, text in files.items()})
    return {
        "example.test/unused/@v/v1.0.0.mod": "module example.test/unused\n",
        f"{place}.zip": archive,
        f"{place}.mod": module,
        f"{place}.info": '{"Version":"v1.0.0"}',
    }


FETCHED = {
    "pip": ("sh", "PIP_INDEX_URL", python_source, {
        "requirements.txt": "--index-url http://localhost:1\nword>=1\ntrio==0.1".encode("utf-16"),
        "bot.py": "import word; print(word.W)", "setup.py": "exit(1)",
    }),
    "npm": ("npm", "npm_config_registry", node_source, {
        "package.json": '{"dependencies": {"word": "^1.0.0"}, "scripts": {"prepare": "exit 1"}}',
        "bot.js": "console.log(require('word'))",
    }),
    "go": ("go", "GOPROXY", go_source, {
        "go.mod": "module bot\ngo 1.19\nrequire example.test/word v1.0.0\n"
        "require example.test/unused v1.0.0\n",
        "main.go": 'package main\nimport "example.test/word"\nfunc main() { println(word.W) }',
    }),
}  # fmt: skip


@pytest.fixture
def only_loopback(monkeypatch):
    monkeypatch.setattr("gamehall.launch.fetching._OWN", ())
    for name in ("PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "NPM_CONFIG_REGISTRY"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {"PIP_CONFIG_FILE": "/dev/null", "GOSUMDB": "off", "no_proxy": "*"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("npm_config_update_notifier", "false")


@pytest.mark.parametrize("tool", FETCHED)
async def test_libraries_are_fetched_only_when_asked(tmp_path, monkeypatch, only_loopback, tool):
    program, variable, source, files = FETCHED[tool]
    require(program)
    with package_source(tmp_path / "source") as url:
        write_files(tmp_path / "source", source(url))
        monkeypatch.setenv(variable, url)
        assert await said_by(tmp_path, files, fetch=True) == "ok\n"
        if tool != "go":  # Its builds are slow.
            assert "word" in await said_by(tmp_path, files)
    wanted = requirements_of(entrant_at(tmp_path / "bot")).dependencies
    assert len(wanted) == (2 if tool == "go" else 1) and "word" in wanted[0]


@pytest.mark.parametrize("table", ["dependencies", "patch.crates-io", "target.x.dev-dependencies"])
async def test_a_git_address_is_never_contacted_and_is_the_finding(tmp_path, only_loopback, table):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/word.git"
        manifest = f'[package]\nname = "a"\nversion = "0.1.0"\n[{table}]\nword.git = "{address}"'
        files = {"Cargo.toml": manifest, "src/main.rs": "fn main() {}"}
        assert f"from {address}, and such" in await said_by(tmp_path, files, fetch=True)
        files["bot.toml"] = 'run = "echo ok"'
        assert await said_by(tmp_path, files, fetch=True) == "ok\n"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("own", "used"),
    [("file:///a,direct", "file:///a"), ("a|b|direct", "a|b"), ("direct", "off"), ("a", "a")],
)
def test_go_never_asks_the_host_in_a_modules_name(monkeypatch, own, used):
    monkeypatch.setenv("GOPROXY", own)
    assert fetching.variables()["GOPROXY"] == used


@pytest.mark.parametrize(
    ("files", "language"),
    [
        ({"bot.py": "", "plots.ipynb": NOTEBOOK}, "Python"),
        ({"src/bot.ts": "", "dist/bot.js": ""}, "Node.js"),
        ({"Bot.java": "class Bot { void main() {} }", "Try.kt": "fun main() {}"}, "Java"),
        ({"work.zip": zipped({"bot.py": ""}), "report.ipynb": NOTEBOOK}, "Python"),
    ],
)
def test_a_file_in_a_later_language_leaves_the_program_as_it_was(tmp_path, files, language):
    assert entrant_at(write_files(tmp_path, files)).recipe.language == language


async def test_a_source_that_is_down_stops_the_run_and_an_unknown_name_does_not(
    tmp_path, monkeypatch, only_loopback
):
    files = {"requirements.txt": "nonesuch", "bot.py": "print('ok')"}
    with package_source(tmp_path) as url:
        monkeypatch.setenv("PIP_INDEX_URL", url)
        assert await said_by(tmp_path, files, fetch=True) == "ok\n"
    with dead_port() as port, pytest.raises(GamehallError, match="source cannot be reached"):
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{port}")
        await said_by(tmp_path, files, fetch=True)


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        (
            {"pom.xml": "<properties><v>2.1</v></properties><dependency><groupId>g</groupId>"
             "<artifactId>json</artifactId><version>${v}</version></dependency><dependency>"
             "<groupId>j</groupId><artifactId>junit</artifactId><version>4</version>"
             "<scope>test</scope></dependency>"},
            ["g:json:2.1"],
        ),
        (
            {"build.gradle": "implementation 'g:a:1'\n// api 'g:o:1'\ntestImplementation 'j:u:4'\n"
             "implementation group: 'g', name: 'b', version: '2'\nimplementation(libs.my.c)",
             "gradle/libs.versions.toml": "[versions]\nc = '3'\n[libraries]\n"
             "my-c = { module = 'g:c', version.ref = 'c' }"},
            ["g:a:1", "g:b:2", "g:c:3"],
        ),
        ({"Cargo.toml": "[dependencies]\nserde = '1'\nown = { path = 'x' }"}, ["serde"]),
        ({"a.csproj": '<PackageReference Include="Json" Version="13.0.3" />'}, ["Json"]),
        ({"package.json": "[", "pyproject.toml": "project = 1"}, []),
    ],
)  # fmt: skip
def test_the_libraries_that_a_project_asks_for_are_named(tmp_path, files, wanted):
    assert requirements_of(entrant_at(write_files(tmp_path, files))).dependencies == wanted


def test_a_built_in_address_is_named_unless_it_is_this_machines(tmp_path):
    lines = [
        "HOST = 'lab.cs.example.edu'",
        "connect(('192.0.2.7', 1))",
        "# '192.0.2.8'",
        "'127.0.0.1'",
    ]
    found = requirements_of(entrant_at(write_files(tmp_path, {"a.py": "\n".join(lines)}))).addresses
    assert found == ["lab.cs.example.edu (a.py)", "192.0.2.7 (a.py)"]
