"""Runs first inside a sandbox: opens the bot's port there, sets its limits, and becomes the bot.

Arguments: CHANNEL PORT FILE_SIZE PROCESSES COMMAND... It starts once for every bot in every
match, so it imports only what is built in. Until it has answered on CHANNEL, a failure is ours.
"""

import sys

if sys.platform == "linux" and __name__ == "__main__":
    import _signal  # type: ignore[import-not-found]
    import _socket
    import posix
    import resource

    descriptor, port, file_size, processes = map(int, sys.argv[1:5])
    command = sys.argv[5:]

    try:
        listener = _socket.socket(_socket.AF_INET6)
        listener.setsockopt(_socket.IPPROTO_IPV6, _socket.IPV6_V6ONLY, 0)
    except OSError:
        listener = _socket.socket(_socket.AF_INET)
    listener.bind(("", port))
    listener.listen(8)

    for kind, wanted in [
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_FSIZE, file_size),
        (resource.RLIMIT_NPROC, processes),
    ]:
        hard = resource.getrlimit(kind)[1]
        if wanted >= 0 and (hard == resource.RLIM_INFINITY or wanted < hard):
            resource.setrlimit(kind, (wanted, wanted))
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores them, and exec keeps that.
        _signal.signal(number, _signal.SIG_DFL)

    channel = _socket.socket(fileno=descriptor)
    passed = listener.fileno().to_bytes(4, sys.byteorder)
    channel.sendmsg([b"!"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, passed)])
    channel.close()
    try:
        posix.execv(command[0], command)
    except OSError as error:
        reason = str(error.strerror).lower()
        posix.write(2, f"Cannot run {command[0]}: {reason}.\n".encode(errors="replace"))
        posix._exit(127)
