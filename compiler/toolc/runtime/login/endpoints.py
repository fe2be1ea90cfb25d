"""Finds the authorization server's URLs: in the flags, in the spec, or in its metadata."""

from argparse import Namespace
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ..endpoint import Login
from ..errors import ToolError
from ..http.servers import Servers, is_confidential, origin
from ..http.tokens import metadata_urls
from .client import Client, LoginError, plain

_IN_METADATA = {
    "authorization_url": "authorization_endpoint",
    "device_url": "device_authorization_endpoint",
    "token_url": "token_endpoint",
    "revocation_url": "revocation_endpoint",
}
_ISSUER_DEPTH = 3
"""As in `/auth/realms/NAME`."""


@dataclass(frozen=True)
class Endpoints:
    by_device: bool
    start: str
    """The page at which a person signs in, or else where a device asks for its code."""
    token: str
    refresh: str
    revocation: str
    metadata: dict[str, Any]


async def find_endpoints(client: Client, login: Login, options: Namespace) -> Endpoints:
    servers = client.servers
    flags = {key: it for key in _IN_METADATA if (it := getattr(options, key, ""))}
    spec = {} if options.issuer else vars(login)
    metadata, source = {}, ""
    if options.issuer:
        source = options.issuer
        metadata = await _discovered(client, checked(source))
    elif login.metadata_url and not ("token_url" in flags and len(flags) > 1):
        source = checked(_located(servers, login.metadata_url))
        metadata = await client.get(source)
    found = {key: metadata.get(name) for key, name in _IN_METADATA.items()}
    trusted = set(flags.values())
    if options.issuer or servers.trusts(source):
        trusted.update(map(str, found.values()))

    def url(key: str, *instead: str) -> str:
        written = next(filter(None, map(spec.get, (*instead, key))), None)
        chosen = flags.get(key) or (written and _located(servers, written))
        return checked(chosen) if (chosen := chosen or found.get(key)) else ""

    def has(key: str) -> bool:
        return bool(flags.get(key) or spec.get(key) or found.get(key))

    by_device = bool(options.device or options.device_url)
    by_device |= has("device_url") and not has("authorization_url")
    first = "device_url" if by_device else "authorization_url"
    start = url(first)
    token = url("token_url", "device_token_url") if by_device else url("token_url")
    if by_device and token and not start:
        start = await sibling(client, token, first)
    if not (start and token):
        raise ValueError(
            f"No {'device flow' if by_device else 'sign-in page'} is known for this API."
            f" Give --issuer, or --{first.replace('_', '-')} and --token-url."
        )
    refresh = ("token_url" not in flags and url("refresh_url")) or token

    def may_receive(url: str) -> bool:
        # The server that gives a code may have it back. A client's secret is the user's.
        is_issuer = origin(url) == origin(start) and not client.secret
        return is_issuer or url in trusted or servers.trusts(url)

    for receiver in (token, refresh, *([start] if by_device else [])):
        if not may_receive(receiver):
            raise _untrusted(receiver)
    revocation = ""
    with suppress(ValueError):
        revocation = url("revocation_url")
    revocation = revocation if may_receive(revocation) else ""
    return Endpoints(by_device, start, token, refresh, revocation, metadata)


async def sibling(client: Client, token_url: str, key: str) -> str:
    """Another URL of the same server, since specs seldom give those to revoke or for devices.

    Its issuer is some part of the token URL. Empty if none has metadata that names both.
    """
    parts = urlsplit(token_url).path.split("/")[:-1]
    for depth in range(1, min(len(parts), _ISSUER_DEPTH + 1) + 1):
        with suppress(ValueError):
            issuer = origin(token_url) + "/".join(parts[:depth])
            metadata = await _discovered(client, issuer)
            url = checked(metadata.get(_IN_METADATA[key]))
            if metadata["token_endpoint"] == token_url and origin(url) == origin(
                issuer
            ):
                return url
    return ""


def checked(url: object) -> str:
    """It is shown, opened in a browser or sent a secret, whoever wrote it."""
    text = str(url)
    is_plain = text.isascii() and text.isprintable() and not set(text) & set(' \\"{<>`')
    if not (is_plain and is_confidential(text)) or "@" in urlsplit(text).netloc:
        raise ValueError(
            f"Cannot sign in at {plain(text)!r}: it must be a plain https URL, or http on"
            " loopback. Give the right one with --issuer, or see --help."
        )
    return text


def _located(servers: Servers, url: str) -> str:
    """As any URL of the spec, it moves with the base URL, which may forbid it."""
    try:
        return servers.locate(url) if origin(url) or url.startswith("/") else url
    except ToolError:
        raise _untrusted(url) from None


def _untrusted(url: str) -> ValueError:
    there = plain(origin(url))
    return ValueError(
        f"The spec leads to {there}, which is not the API's server, so nothing was sent."
        f" If you trust it, add `allow_origins: [{there}]` to toolc.yaml and build again,"
        " or name it yourself with --issuer or the flags for URLs."
    )


async def _discovered(client: Client, issuer: str) -> dict[str, Any]:
    for url in [issuer] if "/.well-known/" in issuer else metadata_urls(issuer):
        try:
            if "token_endpoint" in (metadata := await client.get(url)):
                return metadata
        except LoginError as error:
            if error.may_pass:
                raise
    raise ValueError(
        f"{issuer} has no OAuth or OpenID metadata. Check --issuer, or give"
        " --authorization-url and --token-url."
    )
