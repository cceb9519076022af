"""The addresses in a Rust project that Cargo would contact, beside the organiser's source."""

import contextlib
import re
import tomllib
from collections.abc import Iterator

from gamehall.documents import MAX_FILE_SIZE
from gamehall.submissions.files import File, Unusable, shown
from gamehall.submissions.sources import text_of

_ADDRESS_KEYS = ("git", "registry-index")
_LOCKED_SOURCE = re.compile(r'^source = "(.*)"', re.MULTILINE)
_CRATES_IO = "registry+https://github.com/rust-lang/crates.io-index"  # A name, in a lock file.


def addresses_in(manifest: File) -> list[str]:
    """Raises ValueError unless all of this Cargo.toml could be read."""
    text = text_of(manifest)
    if manifest.size > MAX_FILE_SIZE or not text:
        raise ValueError(f"{manifest.path} cannot be read")
    return list(_addresses_below(tomllib.loads(text)))


def _addresses_below(table: dict[str, object]) -> Iterator[str]:
    """Dependencies stand in many tables, such as [patch] and [target], so we look at all."""
    for key, value in table.items():
        if key in _ADDRESS_KEYS and isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            yield from _addresses_below(value)


def require_no_addresses(manifest: File) -> None:
    with contextlib.suppress(ValueError, RecursionError):  # Cargo says what is wrong with it.
        if addresses := addresses_in(manifest):
            raise Unusable(
                f"{shown(manifest.path)} takes a library from {shown(addresses[0])}, and such an "
                "address is never contacted. Name a version from crates.io, "
                "or put the library into the submission and name its path."
            )


def locks_other_sources(lock: File) -> bool:
    return any(source != _CRATES_IO for source in _LOCKED_SOURCE.findall(text_of(lock)))
