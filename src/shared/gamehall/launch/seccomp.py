"""A system call filter that keeps a sandboxed bot on its cores and in its process group.

The calls that would get it out succeed and do nothing, so programs that make them still run.
"""

import platform
import struct

# From the kernel's linux/audit.h and system call tables: setpgid, setsid, sched_setaffinity.
_MACHINES = {"x86_64": (0xC000003E, (109, 112, 203)), "aarch64": (0xC00000B7, (154, 157, 122))}
_IO_URING_SETUP = 425  # Its kernel threads choose their own cores.
_X32_CALLS = 0x40000000
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE = 0, 4  # Offsets in `struct seccomp_data`.
_ALLOW, _ERRNO, _ENOSYS = 0x7FFF0000, 0x00050000, 38


def filter_program() -> bytes | None:
    """Classic BPF, as bubblewrap reads it. `None` on a processor that is not listed."""
    if platform.machine() not in _MACHINES:
        return None
    architecture, ignored = _MACHINES[platform.machine()]
    missing = (_RETURN, 0, 0, _ERRNO | _ENOSYS)
    program = [
        *[(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), missing],
        *[(_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _X32_CALLS), missing],
        *[(_IF_EQUAL, 0, 1, _IO_URING_SETUP), missing],
    ]
    for number in ignored:
        program += [(_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, _ERRNO)]
    program.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
