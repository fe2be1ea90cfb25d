"""Finds a caller's credentials, and says where in a request each goes."""

import logging
import os
import re
from base64 import b64decode
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from ..calls import Invocation, settled
from ..endpoint import Api, Endpoint, Scheme, Security
from ..errors import ToolError
from ..login.session import AccessToken, SignIn
from ..login.store import Session
from ..response import Response
from ..secrets import is_secret
from . import cookies
from .redirects import asks_to_sign_in
from .servers import Servers, allowing, stays
from .tokens import Send, Tokens, basic, scopes_variable

if TYPE_CHECKING:
    import httpx2

Secret = str | tuple[str, str]
"""A key or token; or a user and password, or client id and secret, as a pair or `a:b`."""
ByScheme = Mapping[str, Secret | Callable[[], Secret | Awaitable[Secret]]]
Credentials = ByScheme | Callable[[str | None], ByScheme | Awaitable[ByScheme]]
"""Or a function that gives them for a caller."""

_REFUSED = (
    " No credential was sent, since the spec gives this operation `security: []`. The user"
    " can remove that with an overlay, and build again."
)
_WITHHELD = "No credential went to this other server, so it answered as to a stranger."
_WHOLE = "header.authorization"
_WHOLE_VALUE = re.compile(r"(?i)(bearer|basic|token) ")
_WITH_PREFIX = (
    ". An API key is sent as the whole Authorization header, so it must include any"
    " prefix that the API wants, such as `Token` or `Bearer`"
)
_KEY_IN_QUERY = re.compile(r"[?&][^=&]*=([^&]{20,})")
"""In a base URL, a value too long for a version or a name."""


@runtime_checkable
class Placed(Protocol):
    """Credentials that the user puts elsewhere than in the environment."""

    def where(self, scheme: str) -> str: ...


class Auth:
    def __init__(
        self,
        api: Api,
        servers: Servers,
        credentials: Credentials | None,
        client: "httpx2.AsyncClient | None",
        send: Send,
        sign_in: SignIn,
    ) -> None:
        self._api, self._servers, self._client = api, servers, client
        self._schemes = {scheme.name: scheme for scheme in api.schemes}
        self._credentials = credentials or {}
        self._variable = cache(api.variable)
        self._tokens = Tokens(api, servers, send, self._where)
        self._jars, self._sign_in = cookies.Jars(), sign_in
        for name in credentials if isinstance(credentials, Mapping) else ():
            if name not in self._schemes:
                known = ", ".join(self._schemes) or "none"
                raise ValueError(f"No scheme is named {name!r}. The API has: {known}.")

    async def slots(self, endpoint: Endpoint, call: Invocation) -> dict[str, str]:
        """Of the alternative that is chosen. Empty if none is begun."""
        call.secrets.update(_KEY_IN_QUERY.findall(self._servers.base))
        chosen, found = await self._choose(endpoint, call)
        slots = {
            s: found[n] for s, n in endpoint.credential_slots.items() if found.get(n)
        }
        if endpoint.server and (chosen or slots):
            server = self._servers.locate(endpoint.server)
            optional = () in self._security(endpoint) and not slots
            if optional and not self._servers.trusts(server):
                return {}
            self._servers.admit(server, "This call, which needs a credential,")
        pasted = {}
        for scheme in (self._schemes[name] for name in chosen if found[name]):
            value = await self._present(scheme, found[scheme.name], endpoint, call)
            if name := cookies.name_of(scheme, value):
                pasted[name] = cookies.pasted(name, value, self._where(scheme.name))
                continue
            if scheme.location == "header" and not value.isprintable():
                raise ToolError(
                    "not_configured",
                    "A credential holds a line break or another control character, so"
                    f" nothing was sent. Ask the user to check {self._where(scheme.name)}.",
                )
            # A server that echoes a header has usually read it as Latin-1.
            for text in {value, value.encode(errors="replace").decode("latin-1")}:
                call.secrets.update((text, text.rpartition(" ")[2]))
            slots[f"{scheme.location}.{scheme.parameter}"] = value
        if pasted:
            slots[cookies.SLOT] = header = self._jars.header(pasted)
            header.keep_private(call.secrets)
        return slots

    def take_cookies(
        self, slots: Mapping[str, str], response: Response, call: Invocation
    ) -> None:
        """Not from a reply that turns the user away, which starts a stranger's session."""
        header = slots.get(cookies.SLOT)
        if (
            isinstance(header, cookies.CookieHeader)
            and stays(response.url, self._servers.base)
            and not (response.status == 401 or asks_to_sign_in(response))
        ):
            header.rotate(response, call.secrets)

    async def withheld(self, endpoint: Endpoint, call: Invocation) -> str:
        """What to tell the model, if a configured credential may not go with this."""
        server = endpoint.server and self._servers.locate(endpoint.server)
        if not server or self._servers.trusts(server):
            return ""
        chosen, _ = await self._choose(endpoint, call)
        return f"{_WITHHELD} {allowing(server)}" if chosen else ""

    def fixed(self) -> dict[str, str]:
        """By scheme, the credentials that no function gives. They tell users apart."""
        if callable(self._credentials):
            return {}
        sources = {n: self._in_client(n) or self._in_env(n) for n in self._schemes}
        if self._client and not any(sources.values()):
            # Many specs declare no scheme, and leave the header to the user's client.
            sources |= {k: v for k, v in self._client.headers.items() if is_secret(k)}
        if session := self._session(self._api.security):
            sources["login"] = f"signed in as {session.person}"
        return {
            name: text
            for name, source in {**sources, **self._credentials}.items()
            if not callable(source) and (text := _text(source))
        }

    def holder(self) -> str:
        """Tells apart the sign-ins whose tokens do not say who made them."""
        session = self._session(self._api.security)
        return session.id if session and not session.person else ""

    def may_renew(self) -> bool:
        """Whether a function, or the user's client, may give one that `fixed` lacks."""
        given, client = self._credentials, self._client
        by_client = client is not None and bool(client.auth or not self.fixed())
        return by_client or callable(given) or any(map(callable, given.values()))

    def advice(self, endpoint: Endpoint, response: Response, *, sent: bool) -> str:
        """What the user can do, if a failure may be for want of a credential."""
        status = 401 if asks_to_sign_in(response) else response.status
        options = self._options(endpoint) or [(name,) for name in self._schemes]
        server = self._servers.locate(endpoint.server)
        if options and status in (401, 403, 404) and not self._servers.trusts(server):
            return f" {_WITHHELD} {allowing(server)}"
        if sent and (session := self._session(options)):
            return self._sign_in.advice(session, status)
        # Some servers answer a stranger with 403.
        if not options or status not in ((401,) if sent else (401, 403)):
            return ""
        if endpoint.security == () and not sent:
            return _REFUSED
        variables = ", or ".join(" and ".join(map(self._where, o)) for o in options)
        if sent and status != response.status:
            return f" The session may have expired. Ask the user to renew {variables}."
        logins = (
            self._schemes[n].login for o in self._open_to_login(options) for n in o
        )
        if not sent and any(it and it.has_address for it in logins):
            return f" Ask the user to set {variables}, or to run `{self._sign_in.command()}`"
        schemes = (self._schemes[name] for option in options for name in option)
        if any(
            it.kind == "api_key" and f"{it.location}.{it.parameter}".lower() == _WHOLE
            for it in schemes
        ):
            variables += _WITH_PREFIX
        return f" Ask the user to {'check' if sent else 'set'} {variables}."

    async def after_refusal(
        self, endpoint: Endpoint, call: Invocation, refused: Mapping[str, str]
    ) -> dict[str, str]:
        """After a 401, slots with a new token, if the refused ones held an old one."""
        used = {value.removeprefix("Bearer ") for value in refused.values()}
        if used and (session := self._session(self._options(endpoint))):
            is_stale = await self._sign_in.token(session, call, used) not in used
        else:
            is_stale = self._tokens.forget(used)
        return await self.slots(endpoint, call) if is_stale else {}

    def _where(self, scheme: str) -> str:
        """Where a scheme's credential is put. With a function, no variable is read."""
        source = self._credentials
        if isinstance(source, Placed):
            return source.where(scheme)
        if callable(source):
            return f"`{scheme}` in what the host's `credentials` function gives"
        return self._variable(scheme)

    def _session(self, options: Iterable[tuple[str, ...]]) -> Session | None:
        """The stored sign-in, if it is to serve one of these alternatives."""
        names = {name for option in self._open_to_login(options) for name in option}
        session = self._sign_in.stored() if names else None
        return session if session and session.scheme in names else None

    def _open_to_login(
        self, options: Iterable[tuple[str, ...]]
    ) -> list[tuple[str, ...]]:
        """Those that lack a token. None if any other credential is given, but one that
        has to go with that token, such as an application's key."""
        source, client = self._credentials, self._client
        by_client = client and (client.auth or "authorization" in client.headers)
        if callable(source) or by_client:
            return []
        schemes, options = self._schemes, list(filter(None, options))
        given = {
            n for n in schemes if n in source or self._in_client(n) or self._in_env(n)
        }
        tokens = {name for name, scheme in schemes.items() if scheme.takes_token}
        if given & tokens or any(given >= set(option) for option in options):
            return []
        return [o for o in options if given <= set(o) and tokens & set(o)]

    def _security(self, endpoint: Endpoint) -> Security:
        return self._api.security if endpoint.security is None else endpoint.security

    def _options(self, endpoint: Endpoint) -> list[tuple[str, ...]]:
        security = self._security(endpoint)
        return [o for o in security if o and self._schemes.keys() >= set(o)]

    async def _choose(
        self, endpoint: Endpoint, call: Invocation
    ) -> tuple[tuple[str, ...], dict[str, str]]:
        """An alternative that is wholly configured, and the credentials by scheme."""
        options = self._options(endpoint)
        offered = {name for option in options for name in option}
        names = offered | set(endpoint.credential_slots.values())
        found, given = await self._find(names, call)
        if session := self._session(options):
            token = await self._sign_in.token(session, call)
            # A spec may list two flows of one server as schemes that go together.
            together = (n for o in options if session.scheme in o for n in o)
            found |= {n: token for n in together if self._schemes[n].takes_token}
        if given & offered:
            # The environment may complete what the caller gave, but never stands in.
            options = [option for option in options if given & set(option)]
            options.sort(key=lambda option: not given >= set(option))
        chosen = next((o for o in options if found.keys() >= set(o)), ())
        begun = next((o for o in options if found.keys() & set(o)), ())
        if begun and not chosen:
            missing = [self._where(name) for name in begun if name not in found]
            raise ToolError(
                "not_configured",
                "A credential is missing, so nothing was sent. Ask the user to set"
                f" {' and '.join(missing)}.",
            )
        outranked = offered - given - set(chosen) if given & offered else ()
        return chosen, {n: text for n, text in found.items() if n not in outranked}

    async def _find(
        self, names: set[str], call: Invocation
    ) -> tuple[dict[str, str], set[str]]:
        """The credentials, empty where the client adds one; and those the caller gave."""
        if not names:
            return {}, set()
        source = self._credentials
        secrets = await _of_caller(source, call) if callable(source) else source
        found, given = {}, names & secrets.keys()
        for name in names:
            if name in secrets:
                secret: Any = secrets[name]
                text = _text(await settled(secret()) if callable(secret) else secret)
            elif (own := self._in_client(name)) is not None:
                call.secrets.add(own)
                found[name] = text = ""
                given.add(name)
            else:
                # With a function, a caller who has nothing must not act as the service.
                text = "" if callable(source) else self._in_env(name)
            if text:
                found[name] = text
                call.secrets.add(text)
        return found, given

    def _in_env(self, name: str) -> str:
        return os.environ.get(self._variable(name), "").strip()

    def _in_client(self, name: str) -> str | None:
        """What the user's own client sends for a scheme: empty if its `auth` decides."""
        client, scheme = self._client, self._schemes.get(name)
        if client is None or scheme is None or scheme.location != "header":
            return None
        by_auth = client.auth and scheme.parameter.lower() == "authorization"
        header: str | None = client.headers.get(scheme.parameter)
        return "" if by_auth else header

    async def _present(
        self, scheme: Scheme, secret: str, endpoint: Endpoint, call: Invocation
    ) -> str:
        if scheme.kind == "api_key":
            return secret
        if scheme.kind == "basic":
            call.secrets.add(pair := _pair(secret))
            return basic(pair)
        if _WHOLE_VALUE.match(secret):
            # Where the spec names no scheme, bearer is a guess that the value may correct.
            return secret
        if scheme.token_url and ":" in secret and not isinstance(secret, AccessToken):
            scopes = self._scopes(scheme, endpoint)
            secret = await self._tokens.get(scheme, secret, scopes, call)
        return f"Bearer {secret}"

    def _scopes(self, scheme: Scheme, endpoint: Endpoint) -> tuple[str, ...]:
        """Those that the user names, or else the least that this request needs."""
        named = os.environ.get(scopes_variable(self._api, scheme), "").split()
        usual = (" ".join(named or scheme.scopes),)
        return usual if named else endpoint.scopes.get(scheme.name, usual)


async def _of_caller(source: Callable[[str | None], Any], call: Invocation) -> ByScheme:
    try:
        return await settled(source(call.caller)) or {}
    except ToolError:
        raise
    except Exception as problem:
        logging.getLogger("toolc.tools").exception("The `credentials` function failed")
        whom = "a call with no `caller`" if call.caller is None else "this caller"
        raise ToolError(
            "no_credential",
            f"The host's `credentials` function raised {type(problem).__name__} for"
            f" {whom}, so the request was not sent. Tell the user.",
        ) from None


def _pair(secret: str) -> str:
    """`user:password`, also from the value of a whole Authorization header."""
    prefix, _, coded = secret.partition(" ")
    if prefix.lower() == "basic":
        with suppress(ValueError):
            return b64decode(coded.strip(), validate=True).decode()
    return secret


def _text(secret: Secret | None) -> str:
    return (":".join(secret) if isinstance(secret, tuple) else secret or "").strip()
