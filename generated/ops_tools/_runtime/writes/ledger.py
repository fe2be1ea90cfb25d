"""Where writes are remembered: SQLite on one machine, Redis or Valkey across several."""

import asyncio
import logging
import os
import sqlite3
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib import import_module
from typing import TypeVar

from ..errors import ToolError
from ..journal import expanded, open_private
from ..monitoring.watch import log
from ..secrets import Secrets, mask
from ..secrets.urls import password_parts, with_password_escaped

T = TypeVar("T")
FORMAT = 1

_SWAP = """
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
return 1
"""


class Ledger:
    """Texts that expire, by key. An absent one is empty. Opened on first use."""

    def __init__(self, place: str, variable: str) -> None:
        if "://" in place and not place.startswith(("redis", "valkey", "unix")):
            raise ValueError(f"{variable} must be a file's path or a redis:// URL.")
        self._place, self._variable = place, variable
        self._store: _Sqlite | _Redis | None = None
        self._lock = threading.Lock()
        self.owed: dict[str, Callable[[], Awaitable[None]]] = {}
        """What could not be stored, by key. It is tried again before the key is read."""

    async def get(self, key: str) -> str:
        if store_it := self.owed.pop(key, None):
            await store_it()
        return await self._use(lambda store: store.get(key))

    async def swap(self, key: str, old: str, new: str, seconds: float) -> bool:
        """Atomically replaces `old`, or returns False if the key holds something else."""
        return await self._use(lambda store: store.swap(key, old, new, seconds))

    async def put(self, key: str, new: str, seconds: float) -> None:
        await self._use(lambda store: store.swap(key, None, new, seconds))

    def close(self) -> None:
        with self._lock:
            if self._store is not None:
                self._store.close()
            self._store = None

    async def _use(self, action: Callable[["_Sqlite | _Redis"], T]) -> T:
        def run() -> T:
            with self._lock:
                if self._store is None:
                    remote = "://" in self._place
                    self._store = (_Redis if remote else _Sqlite)(self._place)
                return action(self._store)

        try:
            return await asyncio.to_thread(run)
        except Exception as problem:
            secrets = Secrets()
            secrets.update(password_parts(self._place))
            cause = mask(str(problem), secrets, echoes=True)
            message = f"{cause.rstrip('.')}. Check {self._variable}."
            log(logging.ERROR, "ledger_unavailable", message=message)
            raise ToolError(
                "ledger_unavailable",
                f"The ledger that makes writes safe to repeat failed ({cause}), so"
                f" this write was not sent. Ask the user to check {self._variable}.",
                retryable=True,
            ) from problem


class _Sqlite:
    def __init__(self, place: str) -> None:
        path = expanded(place)
        if not path.exists():
            os.close(open_private(path))
        self._db = sqlite3.connect(
            path, timeout=10, isolation_level=None, check_same_thread=False
        )
        (found,) = self._db.execute("PRAGMA user_version").fetchone()
        if found not in (0, FORMAT):
            self.close()
            raise ValueError(f"it has format {found}, and this package reads {FORMAT}")
        # Refused at once while another process is making the same change.
        with suppress(sqlite3.OperationalError):
            self._db.execute("PRAGMA journal_mode = WAL")
        self._db.executescript(
            f"""BEGIN IMMEDIATE;
            CREATE TABLE IF NOT EXISTS ledger (key TEXT PRIMARY KEY, value, expires);
            CREATE INDEX IF NOT EXISTS by_expiry ON ledger (expires);
            PRAGMA user_version = {FORMAT};
            COMMIT"""
        )

    def get(self, key: str) -> str:
        query = "SELECT value FROM ledger WHERE key = ? AND expires > ?"
        row = self._db.execute(query, (key, time.time())).fetchone()
        return str(row[0]) if row else ""

    def swap(self, key: str, old: str | None, new: str, seconds: float) -> bool:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            if old is not None and self.get(key) != old:
                return False
            self._db.execute("DELETE FROM ledger WHERE expires < ?", (time.time(),))
            row = (key, new, time.time() + seconds)
            self._db.execute("REPLACE INTO ledger VALUES (?, ?, ?)", row)
        return True

    def close(self) -> None:
        self._db.close()


class _Redis:
    def __init__(self, url: str) -> None:
        url = with_password_escaped(url)
        # By name, as it is not among a package's requirements.
        self._redis = import_module("redis").Redis.from_url(
            url.replace("valkey", "redis", 1) if url.startswith("valkey") else url,
            decode_responses=True,
            socket_timeout=5,
        )
        self._swap = self._redis.register_script(_SWAP)
        self._redis.set("toolc:format", FORMAT, nx=True)
        if (found := self.get("format")) != str(FORMAT):
            raise ValueError(f"it has format {found}, and this package reads {FORMAT}")

    def get(self, key: str) -> str:
        return str(self._redis.get(f"toolc:{key}") or "")

    def swap(self, key: str, old: str | None, new: str, seconds: float) -> bool:
        key, lasts = f"toolc:{key}", int(seconds * 1000)
        if old is None:
            return bool(self._redis.set(key, new, px=lasts))
        return bool(self._swap([key], [old, new, lasts]))

    def close(self) -> None:
        self._redis.close()
