"""What a program sees inside bubblewrap: the system's programs, its own copy, and nothing else.

Its root starts empty. Into it go, read-only, the system's folders, a small /etc of our making, the
installation of the program that it runs, and the organiser's mounts. Only its copy (/bot) and its
/tmp can be written. Every namespace is new, so it has no network but its own loopback, and sees no
other process. `seccomp` keeps it on its cores, and `startup` gives it its limits and its port.

A folder that is shown may contain one that must stay hidden, and that in turn one that is needed,
as a home folder holds a virtual environment. So mounts and masks are laid from the root down, and
the deepest wins. For a graded program, `own_code`'s copy is laid over our packages last.
"""

import os
import re
import site
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import trio

from gamehall.errors import os_reason
from gamehall.launch import own_code, seccomp
from gamehall.launch.etc import EtcCopy
from gamehall.launch.scratch import Scratch
from gamehall.launch.settings import LaunchSettings
from gamehall.launch.startup import LaunchError
from gamehall.text import printable

BOT_FOLDER = Path("/bot")
_SYSTEM = [Path("/", name) for name in ("usr", "bin", "sbin", "lib", "lib32", "lib64", "nix/store")]
_CURES = (
    "On Ubuntu 24.04 and later, AppArmor is the usual cause: give bubblewrap a profile, as "
    "docs/sandbox.md shows. In Docker, give --security-opt for each of "
    "seccomp=unconfined, apparmor=unconfined and systempaths=unconfined."
)
_SAFE_VARIABLES = re.compile(
    r"PATH|LANG|LANGUAGE|LC_\w+|TZ|JAVA_HOME|CLASSPATH|NODE_PATH|PYTHONPATH|PYENV_VERSION"
    r"|LD_LIBRARY_PATH|LIBRARY_PATH|CPATH|DOTNET_ROOT|GOROOT"
)


class Sandbox:
    def __init__(
        self,
        bwrap: str,
        settings: LaunchSettings,
        scratch: Scratch,
        mounts: Iterable[Path],
        hidden: Iterable[Path],
    ) -> None:
        """`hidden` stays out of sight even where a mounted folder contains it."""
        self.environment = _clean_environment()
        self.filter = seccomp.filter_program()
        self._bwrap = bwrap
        self._mounts = set(mounts)
        homes = (os.environ.get(name) for name in ("JAVA_HOME", "DOTNET_ROOT", "GOROOT"))
        self._toolchain_homes = {Path(home) for home in homes if home and Path(home).is_dir()}
        self._hidden = {path.resolve() for path in (scratch.path, Path.home(), *hidden)}
        self._hidden.discard(Path("/"))
        if settings.graded:
            self._hidden.update(own_code.other_copies())
        self._settings = settings
        self._scratch = scratch
        self._api: own_code.ApiCopy | None = None
        self.renew_files()

    def renew_files(self) -> None:
        """Make a new /etc and a new copy of the API for the programs that start from now on."""
        try:
            if self._settings.graded:
                folder = self._scratch.new_folder()
                self._api = own_code.ApiCopy(folder, with_api=self._settings.api)
            self.etc = EtcCopy(self._scratch.new_folder())
        except OSError as error:
            raise LaunchError(
                f"Cannot write to {self._scratch.path}: {os_reason(error)}."
            ) from None

    def has_all_files(self) -> bool:
        return self.etc.is_whole() and (self._api is None or self._api.is_whole())

    def view(self, needs: Collection[Path], workplace: Path | None = None) -> list[str]:
        """Arguments that show the system and `needs` read-only, and `workplace` as it is."""
        arguments: list[str] = []
        system: set[Path] = set()
        for path in _SYSTEM:
            if path.is_symlink():
                arguments += ["--symlink", str(path.readlink()), str(path)]
            elif path.is_dir():
                system.add(path)
        wanted = {*needs, *self._toolchain_homes, *self._mounts}
        to_show = system | {path for path in wanted if self._needs_a_mount(path)}
        to_mask = {hidden for path in to_show for hidden in self._hidden_in(path)}

        # A path that is in both sets is masked first, and then shown.
        steps = [(path, False) for path in to_mask] + [(path, True) for path in to_show]
        steps.sort(key=lambda step: (len(step[0].parts), step))
        shown: list[Path] = []
        masked: list[Path] = []
        for path, is_to_show in steps:
            is_visible = _is_visible(path, shown, masked)
            if is_to_show and not is_visible:
                shown.append(path)
                arguments += ["--ro-bind", str(path), str(path)]
            elif is_visible and not is_to_show:
                masked.append(path)
                arguments += _mask(path)

        if workplace is not None and not _is_root(workplace):
            arguments += ["--bind", str(workplace), str(workplace)]
        arguments += self._cover_own_code(shown, masked)
        # A mask stays writable until the mounts inside it have been made.
        for path in masked:
            if path.is_dir() and path != workplace:
                arguments += ["--remount-ro", str(path)]
        return arguments

    def _cover_own_code(self, shown: list[Path], masked: list[Path]) -> list[str]:
        """Lay the API's copy over each place at which a package of ours can be seen."""
        if self._api is None:
            return []
        places = {}
        for package, name in own_code.packages_in(shown).items():
            for mounted in shown:
                real = mounted.resolve()
                if package.is_relative_to(real):
                    places[mounted / package.relative_to(real)] = name
        arguments = []
        for place, name in sorted(places.items()):
            if _is_visible(place, shown, masked):
                arguments += ["--ro-bind", str(self._api.path / name), str(place)]
        return arguments

    def _needs_a_mount(self, path: Path) -> bool:
        if _is_root(path) or any(path.is_relative_to(folder) for folder in _SYSTEM):
            return False
        # Only the organiser's own --mount shows a folder that is meant to be hidden.
        return path in self._mounts or path.resolve() not in self._hidden

    def _hidden_in(self, mounted: Path) -> list[Path]:
        """Where hidden paths would appear below `mounted`, which may be a link."""
        real = mounted.resolve()
        inside = [path for path in self._hidden if path.is_relative_to(real) and path != real]
        return [mounted / path.relative_to(real) for path in inside if path.exists()]

    def command(
        self,
        *,
        view: list[str],
        copy: Path,
        read_only: Mapping[Path, Path],
        temporary: Path,
        folder: Path,
        filter_descriptor: int,
    ) -> list[str]:
        """What goes before the bot's own command. `folder` is where it starts, seen from inside."""
        arguments = [self._bwrap, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
        arguments += ["--hostname", "localhost", "--proc", "/proc", "--dev", "/dev"]
        arguments += ["--bind", str(temporary), "/tmp"]
        arguments += ["--bind", str(temporary), "/dev/shm"]
        arguments += ["--bind", str(copy), str(BOT_FOLDER)]
        for place, shared in read_only.items():
            arguments += ["--ro-bind", str(shared), str(BOT_FOLDER / place)]
        # /etc stays writable until the mounts inside it have been made.
        arguments += ["--bind", str(self.etc.path), "/etc"]
        arguments += view
        for path in ("/etc", "/dev", "/"):
            arguments += ["--remount-ro", path]
        arguments += ["--chdir", str(folder)]
        if self.filter is not None:
            arguments += ["--seccomp", str(filter_descriptor)]
        return [*arguments, "--"]


async def refusal_of(bwrap: str) -> str:
    """Why this machine lets bubblewrap make no sandbox at all, with the cure. Empty if it does."""
    command = [bwrap, "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"]
    command += ["/bin/sh", "-c", ""]
    done = await trio.run_process(command, capture_stderr=True, check=False)
    if done.returncode == 0:
        return ""
    said = printable(" ".join(done.stderr.decode(errors="replace").split()), 300)
    return f"bubblewrap is refused here ({said}). {_CURES}"


def _clean_environment() -> dict[str, str]:
    kept = {key: value for key, value in os.environ.items() if _SAFE_VARIABLES.fullmatch(key)}
    # HOME moves, so whatever is found through it needs its old place spelled out.
    homes = {"PYTHONUSERBASE": site.getuserbase(), "RUSTUP_HOME": str(Path.home() / ".rustup")}
    return {"LANG": "C.UTF-8", "PATH": os.defpath} | kept | homes | {"HOME": "/tmp"}


def _is_root(path: Path) -> bool:
    return path.parent == path


def _is_visible(path: Path, shown: list[Path], masked: list[Path]) -> bool:
    """Whether the deepest mount above `path` is one that shows, and not a mask."""

    def depth(folders: list[Path]) -> int:
        return max((len(each.parts) for each in folders if path.is_relative_to(each)), default=0)

    return depth(shown) > 0 and depth(shown) >= depth(masked)


def _mask(path: Path) -> list[str]:
    return ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
