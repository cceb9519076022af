"""What may keep a submission from playing here, as far as can be told without building it."""

import contextlib
import re
from typing import NamedTuple

from gamehall.launch.toolchains import missing_toolchains, usable_recipe
from gamehall.submissions.contents import open_files
from gamehall.submissions.dependencies import dependencies_of
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.files import Unusable
from gamehall.submissions.languages import BY_SUFFIX
from gamehall.submissions.sources import is_own, text_of

# Outside of a comment: a quoted IPv4 address, or a quoted host name after a word like `connect`.
_ADDRESS = re.compile(
    r"""^(?!\s*(?:#|//)).*?(?:["'](\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?["']"""
    r"""|(?:host|connect|socket|dial|client)\w*[\s=:(]+["']((?:[a-z][\w-]*\.){2,}[a-z]{2,})(?::\d+)?["'])""",
    re.IGNORECASE | re.MULTILINE,
)


class Requirements(NamedTuple):
    toolchains: list[str]  # The compilers and interpreters that it needs and this machine lacks.
    dependencies: list[str]  # The libraries that it asks for.
    addresses: list[str]  # The addresses of other machines that are written in its source.

    def remarks(self, name: str, *, fetch: bool) -> list[str]:
        remarks = []
        if self.dependencies:
            cure = "which will be fetched" if fetch else "which are not here; --fetch gets them"
            remarks.append(f"{name} asks for the libraries {', '.join(self.dependencies)}, {cure}.")
        if self.addresses:
            addresses = ", ".join(self.addresses)
            remarks.append(f"{name} has the address {addresses} built in, not localhost.")
        return remarks


def requirements_of(entrant: Entrant) -> Requirements:
    dependencies: list[str] = []
    addresses: list[str] = []
    with contextlib.suppress(Unusable), open_files(entrant.parts) as files:
        for wanted in dependencies_of(files):
            dependencies += wanted.names
        for file in files:
            if file.path.suffix in BY_SUFFIX and is_own(file.path) and file.link is None:
                addresses += [f"{host} ({file.path})" for host in _remote_hosts(text_of(file))]
    return Requirements(missing_toolchains(usable_recipe(entrant.recipe)), dependencies, addresses)


def _remote_hosts(source: str) -> list[str]:
    hosts = [number or name for number, name in _ADDRESS.findall(source)]
    return [host for host in hosts if not host.startswith(("127.", "0.0.0.0"))]
