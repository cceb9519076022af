"""Making `.venv` when it is missing or out of date. This runs on a bare Python."""

import hashlib
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PINS = ROOT / "requirements-dev.txt"
OLDEST_PYTHON = (3, 11)


def program(name: str) -> str:
    """The path of a program in `.venv`."""
    return str(Path(sysconfig.get_path("scripts", "venv", vars={"base": str(VENV)})) / name)


def prepare(*, development: bool, extra: str = "") -> str:
    """Install the project into `.venv` at the pinned versions, and return its Python."""
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"Gamehall needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    python = program("python")
    inputs = (ROOT / "pyproject.toml").read_bytes() + PINS.read_bytes() + os.fsencode(ROOT)
    fingerprint = hashlib.sha256(inputs).hexdigest()[:16]
    full, plain = (
        VENV / f"ready-{kind}-{fingerprint}" for kind in ("development", extra or "plain")
    )
    if _works(python) and (full.exists() or (plain.exists() and not development)):
        return python
    print(f"Setting up {VENV}. This happens once, and takes a minute.", file=sys.stderr)
    if not (_works(python) and _works(python, "import pip")):
        _run(
            [sys.executable, "-m", "venv", "--clear", str(VENV)],
            "Cannot make .venv; see above. Debian and Ubuntu need the package python3-venv.",
        )
    project = f"{ROOT}[{extra}]" if extra else str(ROOT)
    install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    _run(
        [*install, "-r" if development else "-c", str(PINS), "--editable", project],
        "Cannot install the dependencies; pip's reason is above. It needs the network once.",
    )
    _name_sources_relatively()
    (full if development else plain).touch()
    return python


def _name_sources_relatively() -> None:
    """On Windows, Python 3.11 reads these paths in a code page, and so fails on an accent."""
    packages = Path(sysconfig.get_path("purelib", "venv", vars={"base": str(VENV)}))
    folders = (os.path.relpath(ROOT / each, packages) for each in ("src", "src/shared"))
    (listing,) = packages.glob("*gamehall.pth")
    listing.write_text("\n".join(folders), encoding="ascii")


def _works(python: str, code: str = "pass") -> bool:
    try:
        return subprocess.run([python, "-c", code], capture_output=True).returncode == 0
    except OSError:
        return False


def _run(command: list[str], failure: str) -> None:
    if subprocess.run(command, stdout=sys.stderr).returncode:
        sys.exit(failure)
