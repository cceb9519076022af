"""A package's public names, imported on first use so that `--help` stays quick."""

import importlib
import sys
from collections.abc import Sequence


def export_lazily(package: str, homes: Sequence[str]) -> None:
    """Look for each name of `__all__` in the modules `homes`, the lightest first."""
    module = sys.modules[package]

    def find(name: str) -> object:
        for home in map(importlib.import_module, homes if name in module.__all__ else ()):
            if hasattr(home, name):
                return getattr(home, name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    vars(module).update(__getattr__=find, __dir__=lambda: module.__all__)
