"""The one cache of builds. Each program is built once, and again only if its build is lost."""

import contextlib
import dataclasses
import weakref
from collections.abc import AsyncIterator

import structlog
import trio

from gamehall.contest.programs import build_key, with_newline
from gamehall.errors import GamehallError
from gamehall.launch.cores import Slots, available_cores
from gamehall.launch.launcher import BuildLost, Built, Launcher
from gamehall.launch.startup import LaunchError
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.files import File
from gamehall.text import counted

log = structlog.get_logger()


class CannotBuild(GamehallError):
    """The machine lacks something that one program needs, such as its compiler."""

    def __init__(self, entrant: Entrant, reason: str) -> None:
        super().__init__(reason)
        self.entrant = entrant


@dataclasses.dataclass
class _CachedBuild:
    built: Built
    users: int = 0  # Its files stay while anybody uses them, also after it has left the cache.


class Builds:
    def __init__(self, launcher: Launcher, slots: Slots) -> None:
        """Whatever needs a core takes one of `slots`: a build, a check's trial, or a match."""
        self.launcher = launcher
        self.slots = slots
        self._cache: dict[str, _CachedBuild] = {}
        self._locks = weakref.WeakValueDictionary[str, trio.Lock]()

    @contextlib.asynccontextmanager
    async def use(self, entrant: Entrant, files: list[File] | None = None) -> AsyncIterator[Built]:
        """The entrant's build, which is made now if there is none. `files` replace its own.

        A build that fails by its author's doing is returned too, with its `problem`.
        """
        key = build_key(entrant)
        cached = self._cache.get(key) or await self._build(key, entrant, files)
        cached.users += 1
        try:
            yield _labelled(cached.built, entrant)
        except Exception:
            # If deleted files were the cause, the next try must build the program again.
            if not await self.launcher.is_intact(cached.built) and self._cache.get(key) is cached:
                del self._cache[key]
            raise
        finally:
            cached.users -= 1
            if cached.users == 0 and self._cache.get(key) is not cached:
                await self.launcher.discard(cached.built)

    async def prepare(self, entrant: Entrant, files: list[File] | None = None) -> Built:
        """Build it now, and say how that went. To run it, `use` it."""
        async with self.use(entrant, files) as built:
            return built

    async def require_intact(self, built: Built) -> None:
        """Call this inside `use`, before a fault is charged to the program."""
        if not await self.launcher.is_intact(built):
            raise BuildLost(f"Temporary files of {built.entrant.name} were deleted while it ran.")

    async def has(self, entrant: Entrant) -> bool:
        """If it is being built, this waits for the end of that."""
        key = build_key(entrant)
        async with self._locks.setdefault(key, trio.Lock()):
            return key in self._cache

    async def discard(self, entrant: Entrant) -> None:
        """Free the disk. That is always safe: if the build is needed again, it is made again."""
        cached = self._cache.pop(build_key(entrant), None)
        if cached is not None and cached.users == 0:
            await self.launcher.discard(cached.built)

    async def _build(self, key: str, entrant: Entrant, files: list[File] | None) -> _CachedBuild:
        # The slot comes before the lock. Otherwise urgent work could wait for a lock whose holder
        # is far back in the queue for a slot.
        async with self.slots, self._locks.setdefault(key, trio.Lock()):
            if key not in self._cache:
                try:
                    self._cache[key] = _CachedBuild(await self.launcher.build(entrant, files))
                except LaunchError:
                    raise
                except GamehallError as error:
                    raise CannotBuild(entrant, str(error)) from None
            return self._cache[key]


def _labelled(built: Built, entrant: Entrant) -> Built:
    """Entrants that share a build still have their own name and their own `newline`."""
    own = with_newline(built.entrant.renamed(entrant.name), newline=entrant.recipe.newline)
    return dataclasses.replace(built, entrant=own)


def warn_of_risks(launcher: Launcher, jobs: int = 1) -> None:
    """Say what may make the work on this machine unsafe or unfair. `jobs` counts matches."""
    if launcher.warning:
        log.warning("no sandbox", hint=launcher.warning)
    cores = available_cores()
    if jobs > cores:
        hint = f"{jobs} matches share {counted(cores, 'core')}, so bots may lose on time unfairly."
        log.warning("more jobs than cores", hint=hint)
