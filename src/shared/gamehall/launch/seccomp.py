"""A system call filter that keeps a sandboxed bot on its cores and in its process group.

The calls that would get it out succeed and do nothing, so programs that make them still run.
"""

import platform
import struct
from typing import NamedTuple


class _Machine(NamedTuple):
    architecture: int  # From the kernel's linux/audit.h.
    ignored_calls: tuple[int, ...]  # The numbers of setpgid, setsid and sched_setaffinity.


_MACHINES = {
    "x86_64": _Machine(0xC000003E, (109, 112, 203)),
    "aarch64": _Machine(0xC00000B7, (154, 157, 122)),
}
_IO_URING_SETUP = 425  # It is refused, since its kernel threads choose their own cores.
_FIRST_X32_CALL = 0x40000000  # These are the same calls under other numbers.

# Operations of classic BPF, from linux/bpf_common.h.
_LOAD = 0x20
_IF_EQUAL = 0x15
_IF_AT_LEAST = 0x35
_RETURN = 0x06
# Offsets in `struct seccomp_data`, and what a filter may return, from linux/seccomp.h.
_CALL_NUMBER = 0
_ARCHITECTURE = 4
_ALLOW = 0x7FFF0000
_PRETEND_SUCCESS = 0x00050000  # SECCOMP_RET_ERRNO, with the error number 0.
_NO_SUCH_CALL = _PRETEND_SUCCESS | 38  # The same with ENOSYS.


def filter_program() -> bytes | None:
    """Classic BPF, as bubblewrap reads it. `None` on a processor that is not listed."""
    machine = _MACHINES.get(platform.machine())
    if machine is None:
        return None
    program = [
        _instruction(_LOAD, _ARCHITECTURE),
        _instruction(_IF_EQUAL, machine.architecture, skip_if_true=1),
        _instruction(_RETURN, _NO_SUCH_CALL),
        _instruction(_LOAD, _CALL_NUMBER),
        _instruction(_IF_AT_LEAST, _FIRST_X32_CALL, skip_if_false=1),
        _instruction(_RETURN, _NO_SUCH_CALL),
        _instruction(_IF_EQUAL, _IO_URING_SETUP, skip_if_false=1),
        _instruction(_RETURN, _NO_SUCH_CALL),
    ]
    for number in machine.ignored_calls:
        program.append(_instruction(_IF_EQUAL, number, skip_if_false=1))
        program.append(_instruction(_RETURN, _PRETEND_SUCCESS))
    program.append(_instruction(_RETURN, _ALLOW))
    return b"".join(program)


def _instruction(
    operation: int, value: int, *, skip_if_true: int = 0, skip_if_false: int = 0
) -> bytes:
    """A `struct sock_filter`. A comparison skips so many of the instructions that follow."""
    return struct.pack("HBBI", operation, skip_if_true, skip_if_false, value)
