"""Classes of bots for tournaments, and reading what comes of them."""

import contextlib
import csv
import io
import json
import tarfile
import textwrap
import time
import zipfile
from pathlib import Path

import psutil
import trio

from arena.settings import BotLaunchSettings
from gamehall.contest.builds import Builds
from gamehall.contest.local_pool import open_local_pool
from gamehall.launch.launcher import open_launcher
from tests.support.commands import require, run

SOURCES = Path(__file__).parent.parent / "fixtures" / "tournament_bots"
QUICK = ("--size", 4, "--seed", 1, "--error-gap", 0.05, "--bank", 60, "--start-time", 60)
UNSANDBOXED = ("--sandbox", "none", "--port", 0)  # Needs no port of its own, so no lock.


def sandbox_flags(mode):
    return UNSANDBOXED if mode == "none" else ("--sandbox", require("bwrap") and "bwrap")


def python_source(hooks=""):
    """See the bot's source for what `hooks` can replace."""
    return (SOURCES / "bot.py").read_text().replace("# HOOKS", textwrap.dedent(hooks))


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write_zip(path, files, compression=zipfile.ZIP_DEFLATED):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def write_class(folder, **hooks_by_name):
    files = {f"{name}/bot.py": python_source(hooks) for name, hooks in hooks_by_name.items()}
    return write_files(folder, files)


def plain_class(folder, count):
    return write_class(folder, **{f"bot{n}": f"PICK = {n}" for n in range(count)})


def tournament(bots, out, *flags, status=0, **options):
    result = run("arena", "tournament", bots, "--out", out, *QUICK, *flags, timeout=170, **options)
    assert result.returncode == status, result.stderr
    return result


def logged(result, event):
    entries = (json.loads(line) for line in result.stderr.splitlines() if line.startswith("{"))
    return [entry for entry in entries if entry["event"] == event]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def standings(out):
    return {row["name"]: row for row in read_csv(out / "standings.csv")}


def page(out, stem):
    return (out / "report" / "bots" / f"{stem}.html").read_text(encoding="utf-8")


def processes_naming(word):
    """Living processes with `word` in their command line."""
    time.sleep(0.05)  # Callers poll, and each look is costly.
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            found += [process] if any(word in part for part in process.cmdline()) else []
    return found


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def launch_settings(mode, **changes):
    return BotLaunchSettings(sandbox=mode, **{"port": 0, "start_time": 60} | changes)


@contextlib.asynccontextmanager
async def open_pool(game, slots=None, capacity=1):
    async with open_launcher(game.launch) as launcher:
        builds = Builds(launcher, slots or trio.CapacityLimiter(capacity))
        async with open_local_pool(game, builds, capacity) as pool:
            yield pool


def tarred(files, mode="w:gz"):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()
