"""The commands `login` and `logout`."""

import asyncio
import json
import os
import secrets
import sys
from argparse import Namespace
from base64 import urlsafe_b64decode
from contextlib import suppress
from typing import Any

import httpx2

from ..endpoint import Api, Login, Scheme
from ..http.client import client_for
from ..http.servers import Servers, origin
from ..http.tokens import scopes_variable
from ..values import digest
from .client import Client, LoginError, granted, plain
from .endpoints import Endpoints, find_endpoints, sibling
from .flows import by_code, by_device
from .store import Session, Store, Tokens

_MINUTES = 15
_REPEATED = """client_id device read_only scope scheme issuer authorization_url device_url
    token_url redirect_uri param no_keyring"""
_ABOUT_THE_SIGN_IN = {"openid", "offline_access"}


async def run(api: Api, options: Namespace) -> int:
    servers = Servers(api, options.base_url)
    if "?" in servers.base:
        # Its query may hold a key, which no page's address should show.
        servers = Servers(api, servers.base.partition("?")[0])
    if not origin(servers.base) or "{" in servers.base:
        raise ValueError("The spec names no server. Give --base-url.")
    command = _login if options.command == "login" else _logout
    try:
        async with client_for(api, options) or httpx2.AsyncClient() as http:
            print(await command(api, servers, http, options))
    except LoginError as error:
        print(f"error: {error}{_next_step(api, error.code)}", file=sys.stderr)
        return 1
    return 0


def _next_step(api: Api, code: str) -> str:
    scopes = "the scopes that the server knows, each with its own --scope."
    return {
        "access_denied": f" If you did not refuse it yourself, name {scopes}",
        "invalid_scope": f" Name {scopes}",
        "invalid_client": " Check --client-id. If the client has a secret, set"
        f" {api.variable('client_secret')}.",
        "unauthorized_client": " Allow this flow in the client's registration.",
    }.get(code, "")


async def _login(
    api: Api, servers: Servers, http: httpx2.AsyncClient, options: Namespace
) -> str:
    scheme, store = _scheme(api, options.scheme), Store(api, servers.base)
    login = scheme.login or Login()
    if not (client_id := options.client_id or login.client_id):
        raise ValueError(
            "Give --client-id: the id of an OAuth client that is registered with the"
            " API's authorization server."
        )
    secret = os.environ.get(api.variable("client_secret"), "").strip()
    client = Client(http, servers, client_id, secret)
    endpoints = await find_endpoints(client, login, options)
    asked = _request(api, scheme, endpoints, options)
    scopes = asked.get("scope", "")
    about = f", with the scopes: {plain(scopes, 2000)}" if scopes else ""
    print(f"Asking for access to {plain(store.address)}{about}", file=sys.stderr)
    flow = by_device if endpoints.by_device else by_code
    try:
        async with asyncio.timeout(_MINUTES * 60):
            reply = await flow(client, endpoints, asked, options)
    except TimeoutError:
        raise LoginError(f"Nobody signed in within {_MINUTES} minutes.") from None
    session = Session(
        id=secrets.token_hex(8),
        scheme=scheme.name,
        client_id=client_id,
        refresh_url=endpoints.refresh,
        revocation_url=endpoints.revocation,
        flags=_flags(options),
        person=_person(reply),
        scopes=plain(scopes, 2000),
    )
    session, tokens = granted(session, Tokens("", client_secret=secret), reply)
    async with store.locked():
        earlier = _readable(store)
        session = store.write(session, tokens, keyring=not options.no_keyring)
        if earlier:
            store.drop_from_keyring(earlier)
    place = (
        f"{store.path}, which only you can read" if session.tokens else "the keyring"
    )
    lines = [f"Signed in. The tokens are in {place}."]
    if lacking := set(scopes.split()) - {*session.scopes.split(), *_ABOUT_THE_SIGN_IN}:
        lines.append(f"Not granted: {plain(' '.join(sorted(lacking)))}.")
    if session.expires_at and not tokens.refresh:
        lines.append(
            "No refresh token came, so this lasts only until the token expires."
        )
    variables = (api.variable(it.name) for it in api.schemes if it.takes_token)
    if outranks := [it for it in variables if os.environ.get(it, "").strip()]:
        lines.append(f"It is not used while {outranks[0]} is set.")
    return "\n".join(lines)


async def _logout(
    api: Api, servers: Servers, http: httpx2.AsyncClient, _: Namespace
) -> str:
    store = Store(api, servers.base)
    if not store.path.exists():
        return f"You are not signed in to {plain(store.address)}."
    notes, tokens = [f"Signed out of {plain(store.address)}."], None
    async with store.locked():
        if session := _readable(store):
            with suppress(OSError):
                tokens = store.tokens(session)
            if not store.drop_from_keyring(session):
                notes.append(
                    "The keyring may still hold the tokens: remove them there."
                )
        store.path.unlink(missing_ok=True)
    if session and tokens:
        client = Client(http, servers, session.client_id, tokens.client_secret)
        try:
            if url := session.revocation_url or await sibling(
                client, session.refresh_url, "revocation_url"
            ):
                await client.post(url, token=tokens.refresh or tokens.access)
                return " ".join(notes)
        except LoginError as error:
            notes.append(str(error))
    unrevoked = "The tokens were not revoked: do that in your account at the provider."
    return " ".join((*notes, unrevoked))


def _readable(store: Store) -> Session | None:
    """A damaged file must not keep the user from replacing it."""
    with suppress(OSError):
        return store.read()
    return None


def _scheme(api: Api, name: str | None) -> Scheme:
    fitting = [it for it in api.schemes if it.takes_token]
    if not fitting:
        raise ValueError(
            "This API's spec has no scheme that takes a token. If the API does, add one to"
            " `security_schemes` in toolc.yaml and build again."
        )
    if name:
        chosen = [it for it in fitting if it.name == name]
    else:
        chosen = [it for it in fitting if it.login and it.login.has_address] or fitting
    if len(chosen) != 1:
        names = plain(", ".join(it.name for it in fitting))
        raise ValueError(f"Give --scheme, with one of: {names}.")
    return chosen[0]


def _request(
    api: Api, scheme: Scheme, endpoints: Endpoints, options: Namespace
) -> dict[str, str]:
    """What is asked for, in either flow."""
    login = scheme.login or Login()
    named = " ".join(options.scope) or os.environ.get(scopes_variable(api, scheme), "")
    offered = endpoints.metadata.get("scopes_supported")
    if not (scopes := named.split()):
        has_fewer = options.read_only and login.read_scopes is not None
        scopes = list((login.read_scopes if has_fewer else login.scopes) or ())
        # Without it, OpenID Connect gives no refresh token. Alone, it would replace the
        # server's default scopes.
        if scopes and isinstance(offered, list) and "offline_access" in offered:
            scopes.append("offline_access")
    asked = {"scope": " ".join(dict.fromkeys(scopes))}
    if {*scopes} >= _ABOUT_THE_SIGN_IN and not endpoints.by_device:
        asked["prompt"] = "consent"  # OpenID Connect Core, section 11
    asked |= (it.split("=", 1) for it in options.param)
    return {name: value for name, value in asked.items() if value}


def _flags(options: Namespace) -> list[str]:
    flags: list[str] = []
    for name in _REPEATED.split():
        flag, given = f"--{name.replace('_', '-')}", getattr(options, name)
        for value in filter(None, given if isinstance(given, list) else [given]):
            flags += [flag] if value is True else [flag, value]
    return flags


def _person(reply: dict[str, Any]) -> str:
    """The token came straight from its server, so its signature would add nothing."""
    for key in ("id_token", "access_token"):
        with suppress(ValueError, LookupError, TypeError):
            claims = json.loads(urlsafe_b64decode(str(reply[key]).split(".")[1] + "=="))
            return digest(claims["iss"], claims["sub"])
    return ""
