"""Naming the ends of a connection."""

import ipaddress
import socket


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
