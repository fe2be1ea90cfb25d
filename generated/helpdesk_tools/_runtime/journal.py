"""Files of JSON lines, with secrets removed: recordings and the audit log."""

import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from .endpoint import Api
from .secrets import Secrets, mask
from .values import compact, to_json


def place(api: Api, setting: str, file: str, folder: Path | None = None) -> str:
    """What the setting's variable says, or else a file in the user's state folder."""
    if chosen := os.environ.get(api.variable(setting)):
        return chosen
    return str((folder or state_folder(api)) / file)


def expanded(path: str | Path) -> Path:
    """With `~` and `$HOME` filled in, since an MCP client's config has no shell to do it."""
    return Path(os.path.expanduser(os.path.expandvars(path)))


def state_folder(api: Api) -> Path:
    home = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    return expanded(home) / "toolc" / api.name


def now() -> str:
    return datetime.now(UTC).isoformat()


def open_private(path: Path) -> int:
    """Opens for appending. A new file is its owner's alone, as it holds API data."""
    path = expanded(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    return os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)


def append(path: Path, entry: Mapping[str, Any], secrets: Secrets) -> None:
    line = to_json(mask(compact(entry), secrets)) + "\n"
    # One write a line, so that the lines of several processes never mix.
    with open(open_private(path), "ab", buffering=0) as file:
        file.write(b"\n" * _ends_in_a_cut_line(expanded(path)) + line.encode())


def _ends_in_a_cut_line(path: Path) -> bool:
    """As a full disk leaves it. What follows must not be lost with it."""
    with suppress(OSError):
        if path.stat().st_size:
            with path.open("rb", buffering=0) as file:
                file.seek(-1, os.SEEK_END)
                return file.read(1) != b"\n"
    return False
