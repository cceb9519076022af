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

_ADDRESS = re.compile(
    r"""^(?!\s*(?:#|//)).*?(?:["'](\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?["']"""
    r"""|(?:host|connect|socket|dial|client)\w*[\s=:(]+["']((?:[a-z][\w-]*\.){2,}[a-z]{2,})(?::\d+)?["'])""",
    re.IGNORECASE | re.MULTILINE,
)


class Outlook(NamedTuple):
    toolchains: list[str]  # Each of these is missing here.
    dependencies: list[str]
    addresses: list[str]  # Built in, and not this machine's.

    def remarks(self, name: str, *, fetch: bool) -> list[str]:
        cure = "which will be fetched" if fetch else "which are not here; --fetch gets them"
        needs = f"{name} asks for the libraries {', '.join(self.dependencies)}, {cure}."
        far = f"{name} has the address {', '.join(self.addresses)} built in, not localhost."
        return [needs] * bool(self.dependencies) + [far] * bool(self.addresses)


def outlook_of(entrant: Entrant) -> Outlook:
    outlook = Outlook(missing_toolchains(usable_recipe(entrant.recipe)), [], [])
    with contextlib.suppress(Unusable), open_files(entrant.parts) as files:
        outlook.dependencies.extend(name for each in dependencies_of(files) for name in each.names)
        for file in files:
            if file.path.suffix in BY_SUFFIX and is_own(file.path) and file.link is None:
                hosts = map("".join, _ADDRESS.findall(text_of(file)))
                far = (host for host in hosts if not host.startswith(("127.", "0.0.0.0")))
                outlook.addresses.extend(f"{host} ({file.path})" for host in far)
    return outlook
