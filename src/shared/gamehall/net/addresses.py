"""Naming the ends of a connection, and saying why one cannot be reached."""

import ipaddress
import socket

from gamehall.errors import GamehallError, os_reason

CONNECT_TIMEOUT = 10.0


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"


def host_and_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def reachable_host(bound_host: str) -> str:
    """What others should type to reach a server bound to `bound_host`."""
    if bound_host not in ("0.0.0.0", "::", ""):
        return bound_host
    import psutil

    addresses = [
        ipaddress.ip_address(entry.address)
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family == socket.AF_INET
    ]
    outward = [each for each in addresses if not (each.is_loopback or each.is_link_local)]
    return str(outward[0]) if outward else socket.gethostname()


def unreachable(host: str, port: int, error: BaseException, start_with: str) -> GamehallError:
    if isinstance(error, ConnectionRefusedError):
        why = f"no server listens there. Start one with `{start_with}`, or check the host and port"
    elif isinstance(error, TimeoutError):
        why = f"no answer in {CONNECT_TIMEOUT:g} s. Check the host, and any firewall on the way"
    elif isinstance(error, OSError) and not isinstance(error, socket.gaierror):
        why = os_reason(error)
    else:
        why = "no such host. Check its spelling"
    return GamehallError(f"Cannot connect to {host_and_port(host, port)}: {why}.")


def own_host(listening_on: str) -> str:
    """How this machine reaches a socket that is bound to the address `listening_on`."""
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(listening_on, listening_on)
