"""The platform's keys and services. Keys and access tokens are kept for as long as they hold."""

import math
import secrets
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlencode

import msgspec
import trio
from msgspec import Meta, Struct

from gamehall.course.lti import signatures
from gamehall.course.lti.calls import Answer, PlatformDown, PlatformFailure, call
from gamehall.course.lti.messages import ListedMember, Member, member_of
from gamehall.course.lti_settings import Registration

SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
MEMBERS_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"

MAX_PAGES = 1000  # Canvas has 50 members or fewer on a page.
MAX_MEMBERS = 20_000
LIST_TIME = 240.0
KEYS_KEPT = 3600.0  # Seconds until a key that the platform has withdrawn stops working.
KEYS_PAUSE = 5.0  # Forged launches make us fetch the keys no more often than this.
_KEYS_TIME = 30.0  # For the call, and for those of other launches before it.
_MAX_KEYS = 100
_ASSERTION_TIME = 300
_TOKEN_MARGIN = 60  # An access token is not used in its last seconds.


class Score(NamedTuple):
    subject: str
    points: float | None  # `None` takes her grade out of the gradebook.
    full_marks: float
    comment: str


class _KeySet(Struct):
    keys: Annotated[list[dict[str, Any]], Meta(max_length=_MAX_KEYS)]


class _Granted(Struct):
    access_token: Annotated[str, Meta(pattern=r"\A[!-~]+\Z")]
    expires_in: float = 3600


class _MemberPage(Struct):
    members: list[ListedMember]


class _AccessToken(NamedTuple):
    value: str
    until: float


class Platform:
    def __init__(self, registration: Registration, folder: Path) -> None:
        self.registration = registration
        self._folder = folder
        self._keys: list[dict[str, Any]] = []
        self._keys_fetched = -math.inf
        self._fetching_keys = trio.Lock()
        self._tokens: dict[str, _AccessToken] = {}  # By scope.

    async def verified(self, token: str) -> bytes:
        """The token's payload. If no key fits, the platform may have changed its keys."""
        keys = await self.keys(at_most_old=KEYS_KEPT)
        try:
            return await trio.to_thread.run_sync(signatures.verified, token, keys)
        except signatures.NoKeyFits:
            keys = await self.keys(at_most_old=KEYS_PAUSE)
            return await trio.to_thread.run_sync(signatures.verified, token, keys)

    async def keys(self, *, at_most_old: float) -> list[dict[str, Any]]:
        """A class that launches at once shares one call."""
        if time.monotonic() - self._keys_fetched < at_most_old:
            return self._keys
        with trio.move_on_after(_KEYS_TIME):
            async with self._fetching_keys:
                if time.monotonic() - self._keys_fetched >= at_most_old:
                    await self._fetch_keys()
                return self._keys
        raise PlatformDown("The platform has not sent its keys in time.")

    async def _fetch_keys(self) -> None:
        try:
            accept = {"accept": "application/json"}
            answer = await call(self.registration, self.registration.jwks_url, accept)
            keys = answer.decoded(_KeySet, "set of keys").keys
        except PlatformFailure as failure:
            raise PlatformDown(f"The keys at 'jwks_url' cannot be fetched. {failure}") from None
        self._keys = [each for each in keys if each.get("kty") == "RSA"]
        self._keys_fetched = time.monotonic()

    async def access_token(self, scope: str, *, anew: bool = False) -> str:
        known = self._tokens.get(scope)
        if known is not None and time.monotonic() < known.until and not anew:
            return known.value
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": await trio.to_thread.run_sync(self._assertion),
            "scope": scope,
        }
        headers = {
            "content-type": "application/x-www-form-urlencoded",
            "accept": "application/json",
        }
        try:
            body = urlencode(form).encode()
            answer = await call(self.registration, self.registration.token_url, headers, body)
            granted = answer.decoded(_Granted, "access token")
        except PlatformFailure as failure:
            raise PlatformDown(f"No access was granted at 'token_url'. {failure}") from None
        until = time.monotonic() + granted.expires_in - _TOKEN_MARGIN
        self._tokens[scope] = _AccessToken(granted.access_token, until)
        return granted.access_token

    def _assertion(self) -> str:
        now = int(time.time())
        claims = {
            "iss": self.registration.client_id,
            "sub": self.registration.client_id,
            "aud": self.registration.token_url,
            "iat": now - 5,  # Platforms refuse what their own clock puts in the future.
            "exp": now + _ASSERTION_TIME,
            "jti": secrets.token_hex(16),
        }
        return signatures.signed(self._folder, claims)

    async def _call_service(
        self, scope: str, url: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> Answer:
        async def with_token(token: str) -> Answer:
            authorized = {**headers, "authorization": f"Bearer {token}"}
            return await call(self.registration, url, authorized, body)

        try:
            return await with_token(await self.access_token(scope))
        except PlatformFailure as failure:
            # A token may end early, as with a change of keys. Open edX then answers 403.
            if failure.answered not in (401, 403):
                raise
        return await with_token(await self.access_token(scope, anew=True))

    async def members(self, url: str) -> list[Member]:
        """All or none: with a page missing, its people would seem to have left."""
        accept = {"accept": "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"}
        found: dict[str, Member] = {}
        with trio.move_on_after(LIST_TIME):
            for _ in range(MAX_PAGES):
                answer = await self._call_service(MEMBERS_SCOPE, url, accept)
                page = await trio.to_thread.run_sync(_members_in, answer)
                for member in page:
                    if member.role is not None or member.subject not in found:
                        found[member.subject] = member
                if len(found) > MAX_MEMBERS:
                    raise PlatformFailure(f"The class list has over {MAX_MEMBERS:,} members.")
                if answer.next_page is None:
                    return list(found.values())
                url = answer.next_page
            raise PlatformFailure(f"The class list has over {MAX_PAGES:,} pages.")
        raise PlatformDown(f"The class list has not all come within {LIST_TIME:g} s.")

    async def send_score(self, column_url: str, score: Score) -> None:
        path, mark, query = column_url.partition("?")
        url = f"{path.rstrip('/')}/scores{mark}{query}"
        headers = {"content-type": "application/vnd.ims.lis.v1.score+json"}
        await self._call_service(SCORE_SCOPE, url, headers, _encoded(score))


def _members_in(answer: Answer) -> list[Member]:
    return [member_of(each) for each in answer.decoded(_MemberPage, "class list").members]


def _encoded(score: Score) -> bytes:
    fields: dict[str, object] = {
        "userId": score.subject,
        # A platform drops a score that is no newer than its own, so each try has its own time.
        "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "scoreMaximum": score.full_marks,
        # Otherwise Canvas takes the score for work that is handed in now, and so for late.
        "https://canvas.instructure.com/lti/submission": {"new_submission": False},
    }
    if score.points is None:
        fields |= {"activityProgress": "Initialized", "gradingProgress": "NotReady", "comment": ""}
    else:
        fields |= {
            "activityProgress": "Completed",
            "gradingProgress": "FullyGraded",
            "scoreGiven": score.points,
            "comment": score.comment,
        }
    return msgspec.json.encode(fields)
