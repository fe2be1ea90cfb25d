"""Checks a JWT access token, and says whose it is."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import jwt

from ..callers import User
from .issuer import Issuer, Key

# No HMAC: with a key that is published, anyone could sign.
_ALGORITHMS = {
    "RSA": ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"),
    "EC": ("ES256", "ES384", "ES512"),
    "OKP": ("EdDSA",),
}
_CLOCKS_DIFFER_SECONDS = 30
_REASONS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "has expired",
    jwt.ImmatureSignatureError: "is not valid yet",
    jwt.InvalidAudienceError: "is for another audience",
    jwt.InvalidIssuerError: "is from another issuer",
}


class Refused(Exception):
    """Its text completes "The token", and repeats nothing of it."""


async def verify(token: str, issuer: Issuer, audiences: Sequence[str]) -> User:
    """The first audience is the server's URL. May raise `Unavailable` too."""
    try:
        # The claims come first, so that a token that is no good anyway fetches no keys.
        read = jwt.decode_complete(
            token,
            issuer=issuer.url,
            audience=audiences,
            leeway=_CLOCKS_DIFFER_SECONDS,
            options={
                "verify_signature": False,
                "verify_iss": True,
                "verify_aud": True,
                "verify_exp": True,
                "verify_nbf": True,
                "verify_sub": True,
                "require": ["iss", "aud", "exp", "sub"],
            },
        )
        header, claims = read["header"], read["payload"]
        # The leeway is for a token that is new. An old one can be renewed.
        if float(claims["exp"]) <= time.time():
            raise jwt.ExpiredSignatureError
    except jwt.MissingRequiredClaimError as problem:
        raise Refused(f"has no {problem.claim} claim") from None
    except (jwt.PyJWTError, TypeError, OverflowError, RecursionError) as problem:
        raise Refused(_REASONS.get(type(problem), "is no JWT")) from None
    if not claims["sub"]:
        raise Refused("has no sub claim")
    if not _is_access_token(header, claims, audiences[0]):
        raise Refused("is no access token")
    if "cnf" in claims:
        raise Refused("is bound to a key, and this server takes only bearer tokens")
    if not any(header.get("alg") in names for names in _ALGORITHMS.values()):
        raise Refused("is not signed with a public-key algorithm")
    if not (
        any(_signed(token, header, key) for key in await issuer.keys())
        or any(_signed(token, header, key) for key in await issuer.newest_keys())
    ):
        raise Refused("is not signed with a key of the issuer")
    return User(claims["sub"], issuer.url, _scopes(claims), claims, token)


def _signed(token: str, header: Mapping[str, Any], key: Key) -> bool:
    algorithm = header["alg"]
    if algorithm not in _ALGORITHMS.get(str(key.get("kty")), ()):
        return False
    if any(
        key.get(it, header[it]) != header[it] for it in header.keys() & {"kid", "alg"}
    ):
        return False
    try:
        jwt.PyJWS().decode(token, jwt.PyJWK(key, algorithm), [algorithm])
    except (jwt.PyJWTError, TypeError, ValueError):
        return False
    return True


def _is_access_token(
    header: Mapping[str, Any], claims: Mapping[str, Any], url: str
) -> bool:
    """The same keys sign ID tokens, and many issuers do not mark which is which."""
    kind = str(header.get("typ", "jwt")).lower().removeprefix("application/")
    if kind != "jwt":
        return kind == "at+jwt"  # RFC 9068
    if claims.keys() & {"at_hash", "c_hash"}:
        return False
    # An ID token has no scopes. Its audience is a client's id, as --oauth-audience may be.
    is_for_url = claims["aud"] == url or url in list(claims["aud"])
    return bool(claims.keys() & {"scope", "scp"}) or (
        is_for_url and "nonce" not in claims
    )


def _scopes(claims: Mapping[str, Any]) -> frozenset[str]:
    """Some issuers call them `scp`, and some give a list."""
    given = claims.get("scope", claims.get("scp"))
    if isinstance(given, str):
        return frozenset(given.split())
    return frozenset(map(str, given) if isinstance(given, list) else ())
