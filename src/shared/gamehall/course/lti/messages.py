"""What a platform says about a launch and its members, and whether a launch is meant for us."""

from collections.abc import Collection
from typing import Any, NamedTuple
from urllib.parse import parse_qs

import msgspec
from msgspec import Struct, field

from gamehall.course.class_list import is_address
from gamehall.course.lti_settings import Registration
from gamehall.course.refusal import Refusal
from gamehall.submissions.entrants import clean_name
from gamehall.text import printable

CLOCK_SLACK = 60  # Seconds by which the platform's clock may differ from ours.

_CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
_TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"


class Member(NamedTuple):
    subject: str  # The platform's id for her, which never changes.
    name: str  # This and the address are empty if the platform withholds them.
    email: str
    role: str | None  # "student" or "staff". `None` for an observer, or someone inactive.

    @property
    def shown_name(self) -> str:
        return self.name or self.email or clean_name(f"Participant {self.subject[:8]}")


class Launch(NamedTuple):
    member: Member
    context: str
    context_title: str
    link_title: str
    assignment: str  # As the link names it, so it may be empty or wrong.
    is_named_by_address: bool  # Then it is not from the link's custom parameter.
    members_url: str
    column_url: str


class _Personal(Struct, kw_only=True):
    name: str | None = None
    given_name: str | None = None
    family_name: str | None = None
    email: str | None = None
    email_verified: bool | str | None = None


class ListedMember(_Personal, kw_only=True):
    user_id: str | int
    roles: list[str] = []
    status: str | None = None


class _Titled(Struct):
    id: str | int
    title: str | None = None


class _MemberService(Struct):
    context_memberships_url: str | None = None


class _GradeService(Struct):
    lineitem: str | None = None


class _Claims(_Personal, kw_only=True):
    iss: str
    aud: str | list[str]
    exp: float
    iat: float
    nbf: float = 0
    azp: str | None = None
    nonce: str = ""
    sub: str | int | None = None
    deployment: str | int = field(name=f"{_CLAIM}deployment_id")
    message_type: str = field(name=f"{_CLAIM}message_type")
    version: str = field(name=f"{_CLAIM}version")
    roles: list[str] = field(name=f"{_CLAIM}roles", default_factory=list)
    target: str | None = field(name=f"{_CLAIM}target_link_uri", default=None)
    context: _Titled | None = field(name=f"{_CLAIM}context", default=None)
    link: _Titled | None = field(name=f"{_CLAIM}resource_link", default=None)
    # PHP writes an empty table as a list.
    custom: dict[str, Any] | list[Any] | None = field(name=f"{_CLAIM}custom", default=None)
    member_service: _MemberService | None = field(
        name="https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice", default=None
    )
    grade_service: _GradeService | None = field(
        name="https://purl.imsglobal.org/spec/lti-ags/claim/endpoint", default=None
    )


def launch_of(payload: bytes, registration: Registration, nonce: str, now: float) -> Launch:
    """`payload` is that of a token whose signature has been verified."""
    try:
        claims = msgspec.json.decode(payload, type=_Claims)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Refusal(400, f"The platform's token is no launch of LTI 1.3: {error}.") from None
    _require_ours(claims, registration)
    _require_fresh(claims, nonce, now)
    if (claims.message_type, claims.version) != ("LtiResourceLinkRequest", "1.3.0"):
        kind = printable(f"{claims.message_type} {claims.version}", 60)
        raise Refusal(400, f"The platform sent a {kind}. This site takes only launches of a link.")
    if claims.sub is None or claims.sub == "":
        raise Refusal(403, "The platform does not say who you are. Sign in there first.")
    if claims.context is None or claims.context.id == "":
        raise Refusal(403, "This link is in no course of the platform. Open it from your course.")

    custom = claims.custom if isinstance(claims.custom, dict) else {}
    by_parameter = str(custom.get("assignment") or "")
    # Canvas's form for an assignment asks for an address, so the name may be in that.
    by_address = parse_qs((claims.target or "").partition("?")[2]).get("assignment", [""])[0]
    return Launch(
        member=_member(claims, str(claims.sub), role_of(claims.roles)),
        context=str(claims.context.id),
        context_title=clean_name(claims.context.title or str(claims.context.id)),
        link_title=clean_name(claims.link.title or "") if claims.link else "",
        assignment=(by_parameter or by_address).strip().lower(),
        is_named_by_address=not by_parameter,
        members_url=(claims.member_service or _MemberService()).context_memberships_url or "",
        column_url=(claims.grade_service or _GradeService()).lineitem or "",
    )


def require_same(what: str, sent: str, key: str, configured: str) -> None:
    if sent != configured:
        raise Refusal(
            403,
            f"This launch has the wrong {what}: '{printable(sent, 200)}', while the course's "
            f"'{key}' is '{configured}'. Tell staff.",
        )


def _require_ours(claims: _Claims, registration: Registration) -> None:
    require_same("issuer", claims.iss, "issuer", registration.issuer)
    audiences = [claims.aud] if isinstance(claims.aud, str) else claims.aud
    # OpenID Connect has a tool refuse a token that is also for a party whom it does not trust.
    require_same("audience", ", ".join(audiences), "client_id", registration.client_id)
    if claims.azp is not None:
        require_same("authorized party", claims.azp, "client_id", registration.client_id)
    require_same("deployment", str(claims.deployment), "deployment_id", registration.deployment_id)


def _require_fresh(claims: _Claims, nonce: str, now: float) -> None:
    cure = "Open the link again. If that does not help, a server's clock may be wrong: tell staff."
    if now > claims.exp + CLOCK_SLACK:
        raise Refusal(403, f"The platform's token has expired. {cure}")
    if now < max(claims.iat, claims.nbf) - CLOCK_SLACK:
        raise Refusal(403, f"The platform's token is dated in the future. {cure}")
    if claims.nonce != nonce:
        raise Refusal(
            403,
            "The token's nonce is not that of this launch, so the token is a reused one or "
            "another's. Open the link on the platform again.",
        )


def member_of(listed: ListedMember) -> Member:
    is_active = listed.status in (None, "Active")
    return _member(listed, str(listed.user_id), role_of(listed.roles) if is_active else None)


def _member(personal: _Personal, subject: str, role: str | None) -> Member:
    name = personal.name or f"{personal.given_name or ''} {personal.family_name or ''}"
    email = (personal.email or "").strip()
    if not is_address(email) or personal.email_verified in (False, "false"):
        email = ""
    return Member(subject, clean_name(name), email, role)


def role_of(roles: Collection[str]) -> str | None:
    """Only roles within the course count: an instructor of the institution may be a student here.

    Whoever is a learner is a student, since Open edX calls a forum's helper an assistant too.
    """
    if _TEST_USER in roles:
        return None
    # A role is written as "Instructor", as ".../membership#Instructor", or with a finer one as
    # ".../membership/Instructor#TeachingAssistant".
    in_course = {
        role.removeprefix(f"{_MEMBERSHIP}#").removeprefix(f"{_MEMBERSHIP}/").partition("#")[0]
        for role in roles
    }
    if "Learner" in in_course:
        return "student"
    return "staff" if in_course & {"Instructor", "Administrator"} else None
