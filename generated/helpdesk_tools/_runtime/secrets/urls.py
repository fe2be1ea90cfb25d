"""The password of a URL that the user configured, such as the ledger's."""

import re
from urllib.parse import unquote

from .names import MASK

# People do not escape a password, so it runs to the last `@`, whatever it holds.
_USER = re.compile(r"(\w[\w+.-]*://(?:[^:/@]*:)?)(.+)(?=@)", re.DOTALL)


def without_password(url: str) -> str:
    found = _USER.match(url)
    return found[1] + MASK + url[found.end() :] if found else url


def password_parts(url: str) -> list[str]:
    """The password, and the pieces that a parser may take for a host or a port."""
    found = _USER.match(url)
    whole = [found[2], unquote(found[2])] if found else []
    return [*whole, *(part for it in whole for part in re.split(r"[/?#@:\[\]]", it))]
