"""The metadata and challenges of a resource server, and the caller that a token makes."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import Scope

from ...steps.missing_values import is_blank
from ...values import to_json
from ..callers import CALLER, Caller, User
from ..refusals import Refusal
from .access_tokens import Refused, verify
from .issuer import Issuer, Unavailable

_WELL_KNOWN = "/.well-known/oauth-protected-resource"


class ResourceServer:
    """The SDK's middleware would answer 500 while the issuer is down, and give no reasons."""

    def __init__(self, options: Namespace, url: str, claims: Sequence[str]) -> None:
        """`url` is where clients reach this server, and `claims` are what `inject` reads."""
        self.issuer, self.url = Issuer(options.oauth_issuer), url
        self.headers: dict[str, str] = {}
        self.note = f" Users sign in at {self.issuer.url}."
        self._audiences = [url, url.rstrip("/"), *options.oauth_audience]
        self._needed: list[str] = options.oauth_scope
        self._to_write: list[str] = (
            [] if options.read_only else options.oauth_write_scope
        )
        self._offered = list(dict.fromkeys(self._needed + self._to_write))
        parts = urlsplit(url)
        self._metadata_path = _WELL_KNOWN + ("" if parts.path == "/" else parts.path)
        self._metadata_url = f"{parts.scheme}://{parts.netloc}{self._metadata_path}"
        # Only these: the context is part of what makes a write a repeat, and other claims
        # change with each token.
        self._claims = claims

    async def admit(self, scope: Scope) -> Response | None:
        """The answer to a request that goes no further. Another gets its caller."""
        is_metadata = scope["path"] in (self._metadata_path, _WELL_KNOWN)
        if is_metadata and scope.get("method") in ("GET", "HEAD"):
            return JSONResponse(self._metadata())
        given = Headers(scope=scope).getlist("authorization")
        if len(given) > 1:
            return self._challenge(
                400, "invalid_request", "Send one Authorization header."
            )
        scheme, _, token = "".join(given).partition(" ")
        if scheme.lower() != "bearer":
            return self._challenge(401, "", f"Sign in at {self.issuer.url}.")
        try:
            user = await verify(token.strip(), self.issuer, self._audiences)
        except Refused as reason:
            return self._challenge(401, "invalid_token", f"The token {reason}.")
        except Unavailable:
            # After a 401, a client would throw a good token away.
            about = "The authorization server cannot be reached to check the token."
            return Refusal(503, "temporarily_unavailable", about, {"Retry-After": "5"})
        if lacking := [it for it in self._needed if it not in user.scopes]:
            about = f"The token lacks the scope {' and '.join(lacking)}."
            return self._challenge(403, "insufficient_scope", about)
        scope[CALLER] = caller = self._caller(user)
        scope["user"] = _session_owner(caller)
        # What cannot see the token cannot log it.
        scope["headers"] = [it for it in scope["headers"] if it[0] != b"authorization"]
        return None

    def _metadata(self) -> dict[str, Any]:
        """RFC 9728."""
        return {
            "resource": self.url,
            "authorization_servers": [self.issuer.url],
            "bearer_methods_supported": ["header"],
        } | ({"scopes_supported": self._offered} if self._offered else {})

    def _challenge(self, status: int, error: str, about: str) -> Response:
        """It names the scopes to write too, since a reader sees no write to step up for."""
        fields = {
            "error": error,
            "error_description": error and about,
            "resource_metadata": self._metadata_url,
            "scope": " ".join(self._offered),
        }
        challenge = ", ".join(f'{name}="{it}"' for name, it in fields.items() if it)
        headers = {"WWW-Authenticate": f"Bearer {challenge}"}
        return Refusal(status, error or "unauthorized", about, headers)

    def _caller(self, user: User) -> Caller:
        context = {key: _claim(user.claims, key) for key in self._claims}
        lacking = [f"`{it}`" for it in self._to_write if it not in user.scopes]
        absent = [f"`{key}`" for key, value in context.items() if is_blank(value)]
        advice = {
            code: f" The user's sign-in lacks the {kind} {' and '.join(names)}."
            for code, kind, names in (
                ("read_only", "scope", lacking),
                ("not_configured", "claim", absent),
            )
            if names
        }
        return Caller(
            user.subject,
            user=user,
            # Servers may share a ledger, and two issuers may each have an `ann`.
            context={"iss": user.issuer} | context,
            read_only=bool(lacking),
            advice=advice,
        )


def _claim(claims: Mapping[str, Any], key: str) -> Any:
    """By its whole name, which may be a URL, or else by a path such as `org.id`."""
    if key in claims:
        return claims[key]
    value: Any = claims
    for name in key.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _session_owner(caller: Caller) -> AuthenticatedUser:
    """The SDK keeps a session of an older revision to whoever opened it.

    Their rights count too, or a token that only reads could approve a write that waits.
    """
    owner = to_json([caller.name, caller.read_only])
    return AuthenticatedUser(
        AccessToken(token="", client_id="", scopes=[], subject=owner)
    )
