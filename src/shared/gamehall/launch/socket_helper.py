"""Makes sockets inside sandboxes, so that each bot finds a server on its own loopback.

Its input is a socket. Each request on it brings a network namespace and a socket for the answer,
which is a new socket of that namespace or the words of an error. Nobody comes back from a user
namespace, so a child does the work. As in posix_spawn(3), the child borrows our memory while we are
suspended, which costs a tenth of a fork.
"""

import sys

if sys.platform == "linux" and __name__ == "__main__":
    import ctypes
    import errno
    import fcntl
    import os
    import signal
    import socket
    import struct

    _NS_GET_USERNS = 0xB701  # From linux/nsfs.h.
    _SIOCSIFADDR = 0x8916  # From linux/sockios.h.
    _SECOND_ADDRESS = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, bytes([127, 0, 0, 2]))
    _CLONE_VM, _CLONE_VFORK = 0x100, 0x4000  # From linux/sched.h.
    _AT_RANDOM = 25  # From linux/auxvec.h: the address of some bytes at the top of our stack.
    _libc = ctypes.CDLL(None, use_errno=True)
    _libc.getauxval.restype = ctypes.c_ulong
    _setns = _libc.setns
    # Far below our own frames, but on our stack: Python 3.14 takes any other for an overflow.
    _CHILD_STACK = ctypes.c_void_p(_libc.getauxval(ctypes.c_ulong(_AT_RANDOM)) - 256 * 1024)

    def _socket_in(network: int) -> socket.socket:
        # EINVAL says that we are in that user namespace already.
        refused = _setns(fcntl.ioctl(network, _NS_GET_USERNS), 0)
        if (refused and ctypes.get_errno() != errno.EINVAL) or _setns(network, 0):
            raise OSError(f"setns: {os.strerror(ctypes.get_errno())}")
        # With AI_ADDRCONFIG, glibc resolves nothing where 127.0.0.1 is the only address.
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, _SIOCSIFADDR, _SECOND_ADDRESS)
        try:
            return socket.socket(socket.AF_INET6)
        except OSError:
            return socket.socket(socket.AF_INET)

    def _answer(_: object) -> int:
        network, asker = descriptors
        # Every socket is closed here: if it were collected later, another's number would be.
        with socket.socket(fileno=asker) as reply:
            try:
                with _socket_in(network) as made:
                    socket.send_fds(reply, [b"!"], [made.fileno()])
            except OSError as error:
                reply.send(str(error).encode())
        return 0

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # So the children leave no zombies.
    child = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(_answer)
    requests = socket.socket(fileno=0)
    while descriptors := socket.recv_fds(requests, 1, 2)[1]:
        _libc.clone(child, _CHILD_STACK, _CLONE_VM | _CLONE_VFORK | signal.SIGCHLD, None)
        for descriptor in descriptors:
            os.close(descriptor)
