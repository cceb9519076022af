"""What the one step with a network may see of this machine, and whose fault its failure is."""

import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

_VARIABLES = re.compile(
    r"(?i:npm_config_\w+|\w+_proxy)|PIP_\w+|GO(PROXY|SUMDB|NOSUMDB|PRIVATE|FLAGS)|MAVEN_\w+"
    r"|CARGO_(REGISTR|HTTP|NET)\w+|SSL_CERT_\w+|\w+_CA_(BUNDLE|CERTS)|RestoreSources"
)
_ANSWER_TIME = 10.0
# What names and certificates need, below /etc.
_FROM_ETC = (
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
# What the package managers print when the network or the package source is at fault.
NO_NETWORK = re.compile(
    r"NewConnectionError|ProxyError|SSLError|ReadTimeout|too many 5\d\d|No module named pip"  # pip
    r"|ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ENETUNREACH|_CERT|code E5\d\d"  # npm
    r"|Could not transfer|maven-dependency-plugin:\S+ or one of"  # Maven
    r"|GOPROXY=off|dial tcp|x509:|: 5\d\d |spurious network|Could(n't| not) (connect|resolve)"
    r"|NU1301"  # Go, Cargo and NuGet.
)


def variables() -> dict[str, str]:
    """The organiser's settings for proxies, certificates and package sources."""
    own = {key: value for key, value in os.environ.items() if _VARIABLES.fullmatch(key)}
    return own | {"GOPROXY": _without_direct(own.get("GOPROXY") or _go_proxies())}


def _without_direct(proxies: str) -> str:
    """With `direct`, Go asks the host in a module's name, which the student has chosen."""
    return re.sub(r"(^|[,|])\s*direct\s*([,|].*)?$", "", proxies) or "off"


@functools.cache
def _go_proxies() -> str:
    """Those in Go's own settings, or else its default."""
    go = shutil.which("go")
    if go is None:
        return ""
    try:
        answer = subprocess.run(
            [go, "env", "GOPROXY"],
            capture_output=True,
            text=True,
            timeout=_ANSWER_TIME,
            check=True,
            cwd=Path(go).anchor,  # A student's go.mod in the current folder must have no say.
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return answer.stdout.strip()


def view() -> list[str]:
    """Arguments for bubblewrap, whose home folder is /tmp."""
    places = {Path("/etc", name): Path("/etc", name) for name in _FROM_ETC}
    for value in variables().values():
        if value.startswith("/") and not value.startswith("/dev/"):  # Such as a certificate.
            places[Path(value)] = Path(value)
    for name in _OWN:
        places[Path.home() / name] = Path("/tmp", name)
    arguments = ["--share-net"]
    for outside, inside in places.items():
        if os.path.exists(outside):  # noqa: PTH110 - Path.exists raises where we may not look.
            arguments += ["--ro-bind", str(outside), str(inside)]
    return arguments
