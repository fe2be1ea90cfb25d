"""Gives calls the stored sign-in's token, and refreshes it once however many ask.

A server that rotates refresh tokens ends the whole session if one is used twice.
"""

import asyncio
import shlex
import sys
import sysconfig
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

import httpx2

from ..calls import Invocation
from ..endpoint import Api
from ..errors import ToolError
from ..http.servers import Servers
from .client import Client, LoginError, granted
from .store import Session, Store, Tokens


class AccessToken(str):
    """One from a sign-in, which is never a client's `id:secret`."""


class SignIn:
    def __init__(
        self, api: Api, servers: Servers, http: Callable[[], httpx2.AsyncClient]
    ) -> None:
        self._api, self._servers, self._http = api, servers, http
        self._store = Store(api, servers.base)
        self._held: tuple[Session, Tokens] | None = None
        self._renewals: dict[asyncio.AbstractEventLoop, asyncio.Task[Tokens]] = {}

    def stored(self) -> Session | None:
        """Read each time, so that a running server sees a `login` or a `logout`."""
        try:
            return self._store.read()
        except OSError as problem:
            raise self._unusable(problem, None) from None

    async def token(
        self, session: Session, call: Invocation, refused: Collection[str] = ()
    ) -> AccessToken:
        """One of the `refused` comes back only if nothing can replace it."""
        try:
            async with asyncio.timeout(call.seconds_left * 0.8):
                tokens = await self._tokens(session)
                call.secrets.update(vars(tokens).values())
                is_refused = tokens.access in refused
                if is_refused or _is_past(session.renew_at):
                    tokens = await self._renewed(session, tokens, call, is_refused)
        except TimeoutError:
            raise _unreachable("Time ran out.") from None
        except OSError as problem:
            raise self._unusable(problem, session) from None
        call.secrets.update(vars(tokens).values())
        return AccessToken(tokens.access)

    def command(self, session: Session | None = None) -> str:
        moved = Store(self._api, self._api.server).address != self._store.address
        where = ["--base-url", self._store.address] if moved else []
        has_client = any(it.login and it.login.client_id for it in self._api.schemes)
        first = [] if has_client else ["--client-id", "ID"]
        return login_command(
            self._api, [*where, *(session.flags if session else first)]
        )

    def advice(self, session: Session, status: int) -> str:
        if status == 401:
            return f" Ask the user to sign in again: `{self.command(session)}`"
        if status == 403 and "--read-only" in session.flags:
            return " The user signed in with --read-only, which may be the cause."
        if status == 403 and session.scopes:
            return f" The user's sign-in has the scopes `{session.scopes}`."
        if status == 403:
            return " The user's sign-in names no scopes; `login --scope` asks for them."
        return ""

    async def aclose(self) -> None:
        """A refresh that is cut short loses the only good refresh token."""
        if renewal := self._renewals.get(asyncio.get_running_loop()):
            await asyncio.wait([renewal])

    async def _tokens(self, session: Session) -> Tokens:
        if session.tokens:
            return session.tokens
        held = self._held
        if not held or held[0] != session:
            tokens = await asyncio.to_thread(self._store.tokens, session)
            self._held = held = session, tokens
        return held[1]

    async def _renewed(
        self, session: Session, tokens: Tokens, call: Invocation, is_refused: bool
    ) -> Tokens:
        is_good = not (is_refused or _is_past(session.expires_at))
        if not tokens.refresh:
            if _is_past(session.expires_at):
                raise self._ended(session, "")
            return tokens
        loop = asyncio.get_running_loop()
        if (renewal := self._renewals.get(loop)) is None or renewal.done():
            renewal = self._renewals[loop] = loop.create_task(self._refresh(session))
            renewal.add_done_callback(self._forget)
        try:
            async with asyncio.timeout(call.seconds_left / 4 if is_good else None):
                return await asyncio.shield(renewal)
        except (LoginError, TimeoutError) as error:
            if is_good:
                return tokens
            if isinstance(error, LoginError) and not error.may_pass:
                raise self._ended(session, f" {error}") from None
            raise _unreachable(str(error) or "Time ran out.") from None

    def _forget(self, renewal: asyncio.Task[Tokens]) -> None:
        if self._renewals.get(renewal.get_loop()) is renewal:
            del self._renewals[renewal.get_loop()]
        if not renewal.cancelled():
            renewal.exception()  # Its callers may all have left.

    async def _refresh(self, seen: Session) -> Tokens:
        store = self._store
        async with store.locked():
            if (session := store.read()) is None:
                raise LoginError("The user has signed out.")
            tokens = await asyncio.to_thread(store.tokens, session)
            if session != seen and not _is_past(session.renew_at):
                return tokens  # Another has refreshed it meanwhile.
            if not tokens.refresh:
                raise LoginError("It cannot be refreshed.")

            async def keep(session: Session, tokens: Tokens) -> None:
                in_keyring = session.tokens is None
                await asyncio.to_thread(
                    store.write, session, tokens, keyring=in_keyring
                )

            client = Client(
                self._http(), self._servers, session.client_id, tokens.client_secret
            )
            try:
                reply = await client.post(
                    session.refresh_url,
                    grant_type="refresh_token",
                    refresh_token=tokens.refresh,
                )
            except LoginError as error:
                if error.code == "invalid_grant":
                    spent = replace(session, revision=session.revision + 1)
                    await keep(spent, replace(tokens, refresh=""))
                raise
            session, tokens = granted(session, tokens, reply)
            await keep(session, tokens)
            return tokens

    def _ended(self, session: Session, cause: str) -> ToolError:
        message = f"The user's sign-in has expired.{cause}{self.advice(session, 401)}"
        return ToolError("unauthorized", message)

    def _unusable(self, problem: OSError, session: Session | None) -> ToolError:
        in_keyring = session and not session.tokens
        return ToolError(
            "not_configured",
            f"The user's sign-in cannot be used: {problem}. Ask them to sign in again:"
            f" `{self.command(session)}{' --no-keyring' if in_keyring else ''}`",
        )


def login_command(api: Api, flags: Sequence[str]) -> str:
    """As it works from any folder, in the environment that is running now."""
    package = Path(__file__).resolve().parents[2]
    if "toolc.cli.main" in sys.modules:
        return shlex.join(["toolc", "login", str(package), *flags])
    name = str(api.package)
    folder = str(package.parents[name.count(".")])
    command = shlex.join([sys.executable, "-m", name, "login", *flags])
    is_installed = folder == str(Path(sysconfig.get_path("purelib")).resolve())
    return command if is_installed else f"PYTHONPATH={shlex.quote(folder)} {command}"


def _is_past(moment: float | None) -> bool:
    return moment is not None and time.time() >= moment


def _unreachable(cause: str) -> ToolError:
    return ToolError(
        "unreachable",
        f"The user's sign-in could not be refreshed. {cause} Try again later.",
        retryable=True,
    )
