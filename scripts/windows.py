"""Run the portable tests on a Windows build of Python, under Wine. It needs wine and micromamba.

    python3 scripts/windows.py [PYTEST ARGUMENT]...
    python3 scripts/windows.py --run COMMAND...     such as: --run python scripts/demo.py

All is kept in ~/.cache/gamehall-windows. The project is copied into a folder there whose name has a
space and accents, and installs itself as on a student's machine, but from wheels fetched here.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

from environment import PINS, ROOT, prepare

HOME = Path.home() / ".cache" / "gamehall-windows"
DRIVE = HOME / "wine" / "drive_c"
PROJECT = DRIVE / "Kő Éva" / "gamehall"
VERSION = "3.11"  # Later ones ask WMI for the platform, which ends them under Wine 8.
# pip judges a requirement's conditions by the system that it runs on, and so would miss these.
_ALSO_NEEDED = ("cffi", "colorama", "editables", "tzdata", "typing_extensions", "pywin32")
_SETTINGS = {
    "WINEPREFIX": str(DRIVE.parent),
    "WINEDEBUG": "-all",
    # It would offer to download the first two. Its own C library lacks what numpy needs.
    "WINEDLLOVERRIDES": "mscoree,mshtml=;ucrtbase=n,b",
    "WINEPATH": r"C:\Python;C:\Python\Library\bin",
    "LC_ALL": "C.UTF-8",
    "PIP_NO_INDEX": "1",
    "PIP_FIND_LINKS": r"C:\wheels",
    "PIP_CONFIG_FILE": "nul",
}


def wine(*command: str) -> int:
    own = {key: os.environ[key] for key in ("HOME", "PATH", "TERM") if key in os.environ}
    folder = PROJECT if PROJECT.exists() else HOME
    # Python does not start if Wine gives it a Linux file as a stream, so those are pipes.
    streams = None if sys.stdout.isatty() else subprocess.PIPE
    with subprocess.Popen(
        ["wine", *command],
        env=own | _SETTINGS,
        cwd=folder,
        stdin=streams,
        stdout=streams,
        stderr=streams and subprocess.STDOUT,
    ) as process:
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the program in Wine.
        if process.stdin and process.stdout:
            process.stdin.close()
            for line in process.stdout:
                sys.stdout.buffer.write(line)
                sys.stdout.flush()
    return process.returncode


def install_python() -> None:
    HOME.mkdir(parents=True, exist_ok=True)
    if wine("winecfg", "-v", "win10"):
        sys.exit("Wine does not start.")
    create = ["micromamba", "create", "-q", "-y", "-c", "conda-forge", "--platform", "win-64"]
    subprocess.run([*create, "-p", DRIVE / "Python", f"python={VERSION}"], check=True)
    shutil.rmtree(DRIVE / "Python" / "lib", ignore_errors=True)  # It would hide Lib.


def fetch_wheels() -> None:
    pins = PINS.read_text(encoding="utf-8").splitlines()
    others = re.compile(r"^#|python_version >=")
    wanted = [line.partition(";")[0] for line in pins if not others.search(line)]
    download = [
        prepare(development=True),
        "-m",
        "pip",
        "download",
        "-q",
        "-d",
        str(DRIVE / "wheels"),
    ]
    target = ["--platform", "win_amd64", "--python-version", VERSION, "--only-binary", ":all:"]
    subprocess.run([*download, *target, *wanted, *_ALSO_NEEDED], check=True)
    for wheel in (DRIVE / "wheels").glob("trio-*.whl"):
        _mend_trio(wheel)
    (DRIVE / "wheels" / PINS.name).write_bytes(PINS.read_bytes())


def _mend_trio(wheel: Path) -> None:
    """Wine 8 lacks SIO_BSP_HANDLE_SELECT. Trio only compares its answer with SIO_BASE_HANDLE's."""
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in files.items():
            asked = b"which=WSAIoctls.SIO_BSP_HANDLE_SELECT"
            archive.writestr(name, content.replace(asked, b"which=WSAIoctls.SIO_BASE_HANDLE"))


def copy_project() -> None:
    for name in ("src", "tests", "scripts", "docs"):
        shutil.rmtree(PROJECT / name, ignore_errors=True)
        shutil.copytree(ROOT / name, PROJECT / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore", PINS.name):
        shutil.copy(ROOT / name, PROJECT)


def main(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    if missing := [each for each in ("wine", "micromamba") if not shutil.which(each)]:
        sys.exit(f"{missing[0]} is not installed.")
    if not (DRIVE / "Python" / "python.exe").exists():
        install_python()
    fetched = DRIVE / "wheels" / PINS.name
    if not fetched.exists() or fetched.read_bytes() != PINS.read_bytes():
        fetch_wheels()
    copy_project()
    if arguments[:1] == ["--run"]:
        return wine(*arguments[1:])
    setting_up = "from scripts.environment import prepare; prepare(development=True)"
    return wine("python", "-c", setting_up) or wine(
        r".venv\Scripts\python.exe", "-m", "pytest", *arguments
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
