"""How the engine is compiled, and how the compiled code is kept between runs."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

SOURCES = Path(__file__).parent

# numba compiles a kernel once more for each literal or narrow integer that it is called with.
int64 = cast(Callable[[int], int], np.int64)

_njit: Any = numba.njit
_BARE = {
    "error_model": "numpy",  # No check before each division.
    "_nrt": False,  # Kernels allocate nothing, so they need not count references.
    "no_cpython_wrapper": True,  # The wrappers would double the time to compile.
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile `function` for use by other compiled functions. Python must not call it."""
    return cast(Function, _njit(function, **_BARE))


def inlined(function: Function) -> Function:
    """A kernel that is copied into its callers."""
    return cast(Function, _njit(function, forceinline=True, **_BARE))


def spliced(function: Function) -> Function:
    """A part of a recursive kernel, which may call that kernel.

    numba cannot cache functions that call each other, so it is pasted in before compiling.
    """
    return cast(Function, _njit(function, inline="always"))


def entry_point(function: Function) -> Function:
    """Compile `function` for Python to call. It releases the GIL, and is cached on disk."""
    compiled = _njit(function, nogil=True, no_cfunc_wrapper=True)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile on every start.
        compiled.enable_caching()
    return cast(Function, compiled)


def source_digest() -> int:
    """Changes with any module of the engine.

    numba checks a cached function against its own file and its closure, but not against the files
    of the functions that it calls. So an entry point holds this number in its closure.
    """
    digest = hashlib.sha256()
    for path in sorted(SOURCES.glob("*.py")):
        digest.update(path.read_bytes())
    return int.from_bytes(digest.digest()[:7])
