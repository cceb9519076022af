"""What Gamehall 1.0.0 calls on a cluster's worker. It is told to use one version everywhere.

Without this module, it would report that Gamehall is not installed on the worker.
"""

import importlib.metadata

import msgspec


def play(_run: str, runner_version: str, _data: bytes) -> bytes:
    installed = importlib.metadata.version("gamehall")
    return msgspec.msgpack.encode(
        {"failure": f"It has Gamehall {installed}, not {runner_version}."}
    )
