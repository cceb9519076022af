"""Starting bots, with a sandbox and without."""

import os
import socket
import subprocess
import sys
import uuid

import pytest
import trio

from arena.settings import BotLaunchSettings
from gamehall.errors import GamehallError
from gamehall.launch.copies import MANY_LIBRARY_FILES
from gamehall.launch.launcher import open_launcher
from gamehall.launch.meeting import meet
from gamehall.submissions.entrants import entrant_at, entrant_for_command
from tests.support.commands import require, wait_until
from tests.support.tournament import launch_settings, processes_naming, write_files

CONNECT = """
import os, socket, subprocess, sys, threading, time
server = socket.create_connection((os.environ["ARENA_HOST"], int(os.environ["ARENA_PORT"])))
"""


@pytest.fixture(params=["bwrap", "none"])
def mode(request):
    return require("bwrap") and "bwrap" if request.param == "bwrap" else "none"


async def run_once(folder, files, settings, hidden=()):
    """Run a bot until it ends."""
    async with open_launcher(settings, hidden=hidden) as launcher:
        built = await launcher.build(entrant_at(write_files(folder, files)))
        async with meet(launcher, built) as bot:
            if bot.connection is not None:
                await bot.process.ended()
    return bot


@pytest.mark.parametrize(
    ("files", "problem", "output"),
    [
        ({"a.py": "print('no config'); exit(3)"}, "exited with status 3 before it", "no config"),
        ({"a.py": "import os; os.abort()"}, "was killed by SIGABRT before it connected", ""),
        ({"bot.toml": 'run = "python3 gone.py"'}, "exited with status 2", "gone.py"),
        ({"bot.toml": 'run = "pyhton a.py"'}, "There is no program 'pyhton'", ""),
        ({"bot.toml": 'run = "./gone"'}, "", "./gone"),
    ],
)
async def test_a_bot_that_cannot_start_is_reported_at_once(tmp_path, mode, files, problem, output):
    bot = await run_once(tmp_path, files, launch_settings(mode, start_time=10_000))
    assert bot.connection is None and problem in bot.problem
    assert output in bot.output.text() + bot.problem


async def test_a_bot_that_never_connects_is_given_up(tmp_path, mode):
    bot = await run_once(
        tmp_path, {"bot.toml": 'run = "sleep 999"'}, launch_settings(mode, start_time=0.2)
    )
    assert "did not connect" in bot.problem and "0.2 s" in bot.problem


async def test_build_and_bot_write_to_a_copy_that_is_fresh_for_each_start(tmp_path, mode):
    toml = 'build = "echo built >> log"\nrun = "echo ran >> log; cat log"'
    async with open_launcher(launch_settings(mode)) as launcher:
        built = await launcher.build(entrant_at(write_files(tmp_path, {"bot.toml": toml})))
        for _ in range(2):
            async with meet(launcher, built) as bot:
                assert bot.output.text() == "built\nran\n"
    assert os.listdir(tmp_path) == ["bot.toml"]  # noqa: PTH208


async def test_many_libraries_are_shown_and_not_copied_but_never_through_a_link(tmp_path):
    require("bwrap")
    libraries = {f"node_modules/{n}": "a library\n" for n in range(MANY_LIBRARY_FILES + 1)}
    run = 'run = "echo changed > node_modules/7; cat node_modules/7"\n'
    bot = await run_once(tmp_path / "a", libraries | {"bot.toml": run}, launch_settings("bwrap"))
    assert "Read-only" in bot.output.text() and bot.output.text().endswith("a library\n")
    link = f'build = "ln -s {tmp_path}/a/node_modules"'
    bot = await run_once(tmp_path / "b", {"bot.toml": run + link}, launch_settings("bwrap"))
    assert "No such file" in bot.output.text() and "a library" not in bot.output.text()


async def test_a_build_that_fails_or_hangs_is_the_bots_problem(tmp_path, mode):
    write_files(tmp_path, {"a/bot.toml": 'run="x"\nbuild="echo oops; exit 4"'})
    write_files(tmp_path, {"b/bot.toml": 'run="x"\nbuild="sleep 999"'})
    async with open_launcher(launch_settings(mode)) as launcher:
        failed = await launcher.build(entrant_at(tmp_path / "a"))
    async with open_launcher(launch_settings(mode, build_time=0.1)) as launcher:
        hung = await launcher.build(entrant_at(tmp_path / "b"))
    assert "exited with status 4" in failed.problem and failed.output == "oops\n"
    assert "took more than 0.1 s" in hung.problem


async def test_a_missing_compiler_is_not_the_authors_fault(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GamehallError, match="needs gcc, which is not installed"):
        await run_once(tmp_path, {"a.c": "int main() {}"}, launch_settings("none"))


async def test_children_end_with_a_bot_even_if_they_leave_its_session(tmp_path, mode):
    word = uuid.uuid4().hex
    sleeper = f"[sys.executable, '-c', 'import time; time.sleep(999)', '{word}']"
    source = (
        f"{CONNECT}for new in (False, True): subprocess.Popen({sleeper}, start_new_session=new)"
    )
    bot = await run_once(tmp_path, {"a.py": source}, launch_settings(mode))
    assert bot.process.status == 0
    wait_until(lambda: not processes_naming(word), "the children's end")


@pytest.mark.parametrize(
    ("code", "limit", "ending"),
    [
        (
            "x = b'x' * 150_000_000",
            {"max_memory": 100},
            "used more than 100 MB of memory (--max-memory)",
        ),
        (
            "[threading.Timer(999, print).start() for _ in range(12)]",
            {"max_processes": 10},
            "had more than 10 processes and threads (--max-processes)",
        ),
        (
            "[open(f'{n}', 'wb').write(bytes(900_000)) for n in range(3)]",
            {"max_disk": 1},
            "wrote more than 1 MB to files (--max-disk)",
        ),
    ],
)
async def test_a_bot_beyond_a_limit_is_stopped_with_the_reason(tmp_path, mode, code, limit, ending):
    files = {"a.py": f"{CONNECT}{code}; time.sleep(999)"}
    bot = await run_once(tmp_path, files, launch_settings(mode, **limit))
    assert bot.process.ending == f"was stopped because it {ending}"


async def test_without_a_sandbox_a_stranger_is_not_taken_for_the_bot(tmp_path):
    told = tmp_path / "port"
    source = (
        f"import os, time\nopen('{told}', 'w').write(os.environ['ARENA_PORT'])\n"
        f"while os.path.exists('{told}'): time.sleep(0.01)\n{CONNECT}server.send(b'bot')\n"
        "server.recv(1)"
    )

    async def knock():
        port = await trio.to_thread.run_sync(wait_until, lambda: told.exists() and told.read_text())
        async with await trio.open_tcp_stream("127.0.0.1", int(port)) as stranger:
            assert await stranger.receive_some() == b""
        told.unlink()

    async with open_launcher(launch_settings("none")) as launcher, trio.open_nursery() as nursery:
        built = await launcher.build(entrant_at(write_files(tmp_path / "a", {"a.py": source})))
        nursery.start_soon(knock)
        async with meet(launcher, built) as bot:
            assert await bot.connection.read() == b"bot"


async def test_without_a_sandbox_a_taken_port_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(GamehallError, match=f"need port {port} of this machine.*in use"):
            async with open_launcher(BotLaunchSettings(sandbox="none", port=port)):
                pass


async def test_auto_falls_back_with_a_warning_where_bwrap_is_refused(tmp_path, monkeypatch):
    write_files(tmp_path, {"bwrap": "#!/bin/sh\necho 'bwrap: no permission' >&2; exit 1"})
    os.chmod(tmp_path / "bwrap", 0o755)  # noqa: PTH101
    monkeypatch.setenv("PATH", str(tmp_path))
    async with open_launcher(launch_settings("auto")) as launcher:
        assert not launcher.sandboxed and "bwrap: no permission" in launcher.warning
    with pytest.raises(GamehallError, match=r"no permission.*--sandbox none"):
        async with open_launcher(launch_settings("bwrap")):
            pass


async def test_a_bare_command_runs_in_the_current_folder(tmp_path, mode, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"a.py": "import b", "b.py": "print('here')"}))
    async with open_launcher(launch_settings(mode)) as launcher:
        built = await launcher.build(entrant_for_command([sys.executable, "a.py"]))
        async with meet(launcher, built) as bot:
            assert bot.output.text() == "here\n"


async def test_a_sandboxed_bot_sees_its_mounts_and_no_secrets(tmp_path, monkeypatch):
    require("bwrap")
    shared = ["course/data.txt", "course/bots/rival/a.py", "course/out/standings.csv"]
    write_files(tmp_path, dict.fromkeys([*shared, "home/.ssh/key", "other.txt"], "x"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("API_TOKEN", "hunter2")
    with socket.create_server(("127.0.0.1", 0)) as outside:
        source = f"""
import os, socket
print([os.path.join(d, f)[{len(str(tmp_path))}:] for d, _, fs in os.walk('{tmp_path}') for f in fs])
print(os.access('{tmp_path}/course/data.txt', os.W_OK), os.path.exists('/etc/shadow'))
print('hunter2' in os.popen('cat /proc/*/environ 2>&1').read())
print([name for _, name in socket.if_nameindex() if name.startswith(('lo', 'e', 'w'))])
print(socket.socket().connect_ex({outside.getsockname()}) == 0)
"""
        settings = launch_settings("bwrap", mount=(str(tmp_path / "course"),))
        hidden = [tmp_path / "course/bots", tmp_path / "course/out"]
        bot = await run_once(tmp_path / "course/bots/own", {"a.py": source}, settings, hidden)
    seen = ["['/course/data.txt']", "False False", "False", "['lo']", "False"]
    assert bot.output.text().splitlines() == seen


async def test_a_submission_cannot_pass_its_own_program_off_as_an_installed_python(tmp_path):
    require("bwrap")
    impostor = tmp_path / "bot" / "bin" / "python3"
    write_files(impostor.parent, {"python3": f"#!/bin/sh\ntouch {tmp_path}/outside"})
    impostor.chmod(0o755)
    bot = await run_once(
        tmp_path / "bot", {"bot.toml": f'run = "{impostor}"'}, launch_settings("bwrap")
    )
    assert "not found" in bot.output.text() and not (tmp_path / "outside").exists()


async def test_an_interpreter_and_its_library_under_the_home_folder_are_found(
    tmp_path, monkeypatch
):
    require("bwrap")
    venv = write_files(tmp_path / "home", {"diary.txt": ""}) / "envs" / "course"
    await trio.run_process(
        [sys.executable, "-m", "venv", "--without-pip", venv], stdout=subprocess.DEVNULL
    )
    write_files(next(venv.glob("lib/*/site-packages")), {"courselib.py": "print('found')"})
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", f"{venv}/bin:{os.environ['PATH']}")
    source = f"import courselib, os; print(os.listdir('{tmp_path}/home'))"
    files = {"bot.toml": 'run = "python3 a.py"', "a.py": source}
    bot = await run_once(tmp_path / "bot", files, launch_settings("bwrap"))
    assert bot.output.text() == "found\n['envs']\n"


@pytest.mark.parametrize("package", ["shared", "arena", "poker", "gamehall", "click"])
@pytest.mark.parametrize("line", ["from {}.mine import WORD", "from {} import other, mine"])
async def test_a_bots_own_folder_wins_over_an_installed_package(tmp_path, package, line):
    own = {f"{package}/mine.py": "WORD = print('own')", f"{package}/other.py": ""}
    bot = await run_once(tmp_path, {"bot.py": line.format(package), **own}, launch_settings("none"))
    assert bot.output.text() == "own\n"


async def test_a_bot_with_a_shared_py_and_a_folder_arena_can_use_our_api(tmp_path, mode):
    source = "import shared, arena\nprint(shared.WORD, arena.run_bot.__name__)"
    files = {"bot.py": source, "shared.py": "WORD = 'own'", "arena/notes.py": ""}
    bot = await run_once(tmp_path, files, launch_settings(mode))
    assert bot.output.text() == "own run_bot\n"
