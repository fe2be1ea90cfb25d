"""Keeps a sign-in for one base URL: in a file, but for tokens that a keyring takes.

Only the file says that there is one, so nobody else's keyring is ever opened.
"""

import asyncio
import json
import os
import sqlite3
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import asdict, dataclass, field, replace
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

from .. import journal
from ..endpoint import Api
from ..http.servers import origin
from ..values import digest

FOLDER = "logins"
_LOCK_SECONDS = 60


@dataclass(frozen=True, repr=False)
class Tokens:
    access: str
    refresh: str = ""
    client_secret: str = ""


@dataclass(frozen=True, kw_only=True)
class Session:
    id: str
    scheme: str
    client_id: str
    refresh_url: str
    revocation_url: str
    flags: list[str]
    """Those of `login` that make it again."""
    person: str = ""
    """A digest of who signed in, if the tokens tell."""
    scopes: str = ""
    revision: int = 0
    renew_at: float | None = None
    expires_at: float | None = None
    tokens: Tokens | None = field(default=None, repr=False)
    """None if they are in the keyring."""


class Store:
    """Raises OSError for whatever cannot be read or written."""

    def __init__(self, api: Api, base_url: str) -> None:
        self.address = origin(base_url) + urlsplit(base_url).path.rstrip("/")
        name = f"{digest(self.address)[:32]}.json"
        self.path = journal.state_folder(api) / FOLDER / name
        self._service = f"toolc {api.name} {self.address}"

    def read(self) -> Session | None:
        try:
            fields = json.loads(self.path.read_bytes())
            tokens = fields.pop("tokens")
            if fields.pop("address") != self.address:
                return None
            return Session(**fields, tokens=tokens and Tokens(**tokens))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (ValueError, TypeError, KeyError, AttributeError):
            raise OSError(f"{self.path} is damaged") from None

    def tokens(self, session: Session) -> Tokens:
        """This may wait for a person to unlock the keyring."""
        if session.tokens:
            return session.tokens
        try:
            text = import_module("keyring").get_password(self._service, session.id)
            return Tokens(**json.loads(text or ""))
        except ImportError:
            raise OSError(
                "it is in the keyring, and `keyring` is not installed"
            ) from None
        except Exception as problem:  # Each backend has errors of its own.
            raise OSError("the keyring is locked, or no longer holds it") from problem

    def write(self, session: Session, tokens: Tokens, *, keyring: bool) -> Session:
        """The file takes what the keyring will not, since a refresh token comes once."""
        kept = keyring and self._into_keyring(session, tokens)
        session = replace(session, tokens=None if kept else tokens)
        handle, draft = tempfile.mkstemp(dir=self.path.parent)
        try:
            with open(handle, "w") as file:
                json.dump({"address": self.address, **asdict(session)}, file)
                file.flush()
                os.fsync(handle)
            os.replace(draft, self.path)
        finally:
            Path(draft).unlink(missing_ok=True)
        return session

    def drop_from_keyring(self, session: Session) -> bool:
        """Whether the keyring is now without its tokens."""
        with suppress(Exception):
            if not session.tokens:
                import_module("keyring").delete_password(self._service, session.id)
            return True
        return False

    @asynccontextmanager
    async def locked(self) -> AsyncIterator[None]:
        """SQLite's lock holds among threads and processes, and ends with its holder."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with closing(
                sqlite3.connect(self.path.with_suffix(".lock"), timeout=0)
            ) as lock:
                async with asyncio.timeout(_LOCK_SECONDS):
                    while not _takes(lock):
                        await asyncio.sleep(0.02)
                yield
        except sqlite3.Error as problem:
            raise OSError(f"{self.path} cannot be locked: {problem}") from None

    def _into_keyring(self, session: Session, tokens: Tokens) -> bool:
        text = json.dumps(asdict(tokens))
        with suppress(Exception):
            keyring = import_module("keyring")
            keyring.set_password(self._service, session.id, text)
            # One that is turned off takes anything, and keeps nothing.
            return bool(keyring.get_password(self._service, session.id) == text)
        return False


def _takes(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as problem:
        if problem.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True
