"""Makes sockets inside sandboxes, so that each bot finds a server on its own loopback.

Its input is a socket. Each request on it brings a network namespace and a socket for the answer,
which is a new socket of that namespace or the words of an error. Nobody comes back from a user
namespace, so a child does the work; this process stays small to make that fork cheap.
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
    _setns = ctypes.CDLL(None, use_errno=True).setns

    def _socket_in(network: int) -> socket.socket:
        # Only a member of the user namespace that owns the network may enter it.
        owner = fcntl.ioctl(network, _NS_GET_USERNS)
        # EINVAL says that we are in that user namespace already.
        if _setns(owner, 0) != 0 and ctypes.get_errno() != errno.EINVAL:
            raise OSError(f"setns: {os.strerror(ctypes.get_errno())}")
        if _setns(network, 0) != 0:
            raise OSError(f"setns: {os.strerror(ctypes.get_errno())}")
        # With AI_ADDRCONFIG, glibc resolves nothing where 127.0.0.1 is the only address.
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, _SIOCSIFADDR, _SECOND_ADDRESS)
        try:
            return socket.socket(socket.AF_INET6)
        except OSError:  # This kernel has no IPv6.
            return socket.socket(socket.AF_INET)

    def _answer(network: int, reply: socket.socket) -> None:
        try:
            made = _socket_in(network)
        except OSError as error:
            reply.send(str(error).encode())
        else:
            socket.send_fds(reply, [b"!"], [made.fileno()])

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # So the children leave no zombies.
    requests = socket.socket(fileno=0)
    while True:
        descriptors = socket.recv_fds(requests, 1, 2)[1]
        if not descriptors:  # The launcher has closed its end.
            break
        network, asker = descriptors
        if os.fork() == 0:
            try:
                _answer(network, socket.socket(fileno=asker))
            finally:
                os._exit(0)
        os.close(network)
        os.close(asker)
