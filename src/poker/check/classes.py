"""How many submissions can be checked at once."""

import psutil

from gamehall import system

_MOST_AT_ONCE = 30  # Most of a check is waiting, so this is far more than there are cores.
_MOST_PER_CORE = 15
_USUAL_MEMORY = 256 * 1024**2  # Bytes, for one check.
_DESCRIPTORS = 400  # For one check, and as many again for everything else.


def checks_at_once(jobs: int | None, *, sandboxed: bool) -> int:
    """`jobs` is what the user has asked for. This raises our limit on descriptors to fit."""
    if jobs is None:
        fitting_in_memory = psutil.virtual_memory().available // _USUAL_MEMORY
        jobs = min(_MOST_AT_ONCE, _MOST_PER_CORE * system.usable_cores(), fitting_in_memory)
    descriptors = system.raise_descriptor_limit(_DESCRIPTORS * (jobs + 1))
    if not sandboxed:
        return 1  # All of them would want the same port.
    return max(1, min(jobs, descriptors // _DESCRIPTORS - 1))
