"""Windows's job objects, which hold a program together with all that it starts.

Process ids cannot: Windows gives them out again at once, and a child forgets its parent. A job's
processes also end with its last handle, and so when we are killed.
"""

import sys

if sys.platform == "win32":
    import ctypes
    import weakref
    from ctypes import wintypes

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateJobObjectW.restype = wintypes.HANDLE
    _kernel.OpenProcess.restype = wintypes.HANDLE

    # From winnt.h.
    _PROCESS_ID_LIST = 3
    _EXTENDED_LIMITS = 9
    _KILL_ON_CLOSE = 0x2000
    _DIE_ON_UNHANDLED_EXCEPTION = 0x400  # With it, a crash shows no dialog.
    _SET_QUOTA_AND_TERMINATE = 0x101
    _MOST_LISTED = 4096

    class _ExtendedLimits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

        _fields_ = (
            ("times", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("working_set", ctypes.c_size_t * 2),
            ("processes", wintypes.DWORD),
            ("affinity", ctypes.c_size_t),
            ("classes", wintypes.DWORD * 2),
            ("io", ctypes.c_uint64 * 6),
            ("memory", ctypes.c_size_t * 4),
        )

    class _Members(ctypes.Structure):
        _fields_ = (
            ("assigned", wintypes.DWORD),
            ("listed", wintypes.DWORD),
            ("ids", ctypes.c_size_t * _MOST_LISTED),
        )

    def _checked(result: int | None) -> int:
        if not result:
            raise ctypes.WinError(ctypes.get_last_error())
        return result

    class JobObject:
        def __init__(self, pid: int) -> None:
            """The process must not have run yet."""
            self._handle = wintypes.HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
            weakref.finalize(self, _kernel.CloseHandle, self._handle)
            limits = _ExtendedLimits(flags=_KILL_ON_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION)
            _checked(
                _kernel.SetInformationJobObject(
                    self._handle, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
                )
            )
            process = wintypes.HANDLE(
                _checked(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, 0, pid))
            )
            try:
                _checked(_kernel.AssignProcessToJobObject(self._handle, process))
            finally:
                _kernel.CloseHandle(process)

        def members(self) -> list[int]:
            found = _Members()  # With more than fit, the call fails but lists the first.
            _kernel.QueryInformationJobObject(
                self._handle, _PROCESS_ID_LIST, ctypes.byref(found), ctypes.sizeof(found), None
            )
            return list(found.ids[: found.listed])

        def kill(self) -> None:
            _kernel.TerminateJobObject(self._handle, 1)
