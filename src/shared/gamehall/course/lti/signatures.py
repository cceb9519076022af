"""Our key, and the signatures of both sides. Each function takes long enough to need a thread.

joserfc is imported where it is used, so that a site without a platform never loads it.
"""

import functools
import os
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gamehall.course.refusal import Refusal
from gamehall.outputs import replacing
from gamehall.text import printable

if TYPE_CHECKING:
    from joserfc.jwk import RSAKey

KEY_FILE = "lti-key.pem"
ALGORITHM = "RS256"  # The one that LTI asks of every platform.
_KEY_BITS = 2048
_making_a_key = threading.Lock()


class NoKeyFits(Refusal):
    """Newer keys of the platform might."""


def public_keys(folder: Path) -> dict[str, Any]:
    key = _own_key(folder)
    return {"keys": [key.as_dict(private=False, kid=key.thumbprint(), alg=ALGORITHM, use="sig")]}


def signed(folder: Path, claims: dict[str, Any]) -> str:
    from joserfc import jwt

    key = _own_key(folder)
    return jwt.encode({"alg": ALGORITHM, "kid": key.thumbprint()}, claims, key)


def _own_key(folder: Path) -> "RSAKey":
    """It is made when it is first needed, and so also after its file has been removed."""
    from joserfc.errors import JoseError
    from joserfc.jwk import RSAKey

    path = folder / KEY_FILE
    with _making_a_key:
        if not path.exists():
            with replacing(path) as unfinished:
                unfinished.touch(0o600)
                with unfinished.open("wb") as file:
                    file.write(RSAKey.generate_key(_KEY_BITS).as_pem(private=True))
                    file.flush()
                    os.fsync(file.fileno())
    try:
        return _private_key(path.read_bytes())
    except (JoseError, ValueError, TypeError):
        raise Refusal(
            500,
            f"The course's {KEY_FILE} holds no private RSA key. Restore it from a backup, or "
            "remove it to have a new one made.",
        ) from None


@functools.lru_cache(maxsize=1)
def _private_key(pem: bytes) -> "RSAKey":
    from joserfc.jwk import RSAKey

    key = RSAKey.import_key(pem)
    if not key.is_private:
        raise ValueError("only the public half")
    return key


def verified(token: str, keys: Sequence[Mapping[str, Any]]) -> bytes:
    """The payload of a token that one of the platform's `keys` has signed."""
    from joserfc import jws
    from joserfc.errors import JoseError
    from joserfc.jwk import RSAKey

    # A platform may put fields of its own into the header.
    registry = jws.JWSRegistry(algorithms=[ALGORITHM], strict_check_header=False)
    try:
        parsed = jws.extract_compact(token.encode(), registry=registry)
        header = dict(parsed.headers())
    except (JoseError, ValueError, TypeError):
        raise Refusal(400, "What the platform sent is no signed token.") from None
    if header.get("alg") != ALGORITHM:
        algorithm = printable(str(header.get("alg")), 20)
        raise Refusal(403, f"The token has the algorithm '{algorithm}', and must have {ALGORITHM}.")
    named = [each for each in keys if header.get("kid") in (None, each.get("kid"))]
    if not named:
        raise NoKeyFits(
            403, "The token's signature is by a key that is not at the course's 'jwks_url'."
        )
    for each in named:
        try:
            if jws.validate_compact(parsed, RSAKey.import_key(dict(each)), registry=registry):
                return parsed.payload
        except (JoseError, ValueError, TypeError) as error:
            reason = printable(str(error), 100)
            raise NoKeyFits(403, f"The token's signature cannot be checked: {reason}") from None
    raise NoKeyFits(403, "The token's signature is wrong.")
