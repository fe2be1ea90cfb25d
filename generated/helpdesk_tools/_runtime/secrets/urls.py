"""The password of a URL that the user configured, such as the ledger's."""

import re
from urllib.parse import quote, unquote

from .names import MASK

# People do not escape a password, so it runs to the last `@`, whatever it holds.
_USER = re.compile(r"\A(\w[\w+.-]*://(?!/)(?:[^:/@]*+:)?+)(.+)(?=@)", re.DOTALL)


def without_password(url: str) -> str:
    found = _USER.match(url)
    return found[1] + MASK + url[found.end() :] if found else url


def with_password_escaped(url: str) -> str:
    """Unescaped, a part of it would be taken for the host, and be looked up in DNS."""
    return _USER.sub(lambda found: found[1] + quote(found[2], "%"), url, count=1)


def password_parts(url: str) -> list[str]:
    """As it was written, and as it is meant."""
    found = _USER.match(url)
    return [found[2], unquote(found[2])] if found else []
