"""What the one step with a network may see of this machine, and whose fault its failure is."""

import os
import re
from pathlib import Path

_VARIABLES = re.compile(
    r"(?i:npm_config_\w+|\w+_proxy)|PIP_\w+|GO(PROXY|SUMDB|NOSUMDB|PRIVATE|FLAGS)|MAVEN_\w+"
    r"|CARGO_(REGISTR|HTTP|NET)\w+|SSL_CERT_\w+|\w+_CA_(BUNDLE|CERTS)|RestoreSources"
)
_SYSTEM = (
    "resolv.conf",
    "hosts",
    "nsswitch.conf",
    "ssl/certs",
    "ssl/cert.pem",
    "pki/tls/certs",
    "pki/ca-trust",
    "pip.conf",
)
# The organiser's own choice of package sources, below the home folder.
_OWN = (
    ".config/pip/pip.conf",
    ".pip/pip.conf",
    ".npmrc",
    ".m2/settings.xml",
    ".cargo/config.toml",
    ".config/go/env",
    ".nuget/NuGet/NuGet.Config",
)
NO_NETWORK = re.compile(
    r"NewConnectionError|ProxyError|SSLError|ReadTimeout|too many 5\d\d|No module named pip"  # pip
    r"|ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ENETUNREACH|_CERT|code E5\d\d"  # npm
    r"|Could not transfer|maven-dependency-plugin:\S+ or one of"  # Maven
    r"|dial tcp|x509:|: 5\d\d |spurious network|Could(n't| not) (connect|resolve)"
    r"|NU1301"  # Go, Cargo and NuGet.
)


def variables() -> dict[str, str]:
    return {key: value for key, value in os.environ.items() if _VARIABLES.fullmatch(key)}


def view() -> list[str]:
    """Arguments for bubblewrap, whose home folder is /tmp."""
    named = (Path(value) for value in variables().values() if re.match("/(?!dev/)", value))
    places = {path: path for path in (*(Path("/etc", name) for name in _SYSTEM), *named)}
    places |= {Path.home() / name: Path("/tmp", name) for name in _OWN}
    binds = (("--ro-bind", str(a), str(b)) for a, b in places.items() if os.path.exists(a))  # noqa: PTH110
    return ["--share-net", *(word for bind in binds for word in bind)]
