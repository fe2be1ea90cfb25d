"""A session cookie as a credential: as people paste it, and as servers replace it."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from ..endpoint import Scheme
from ..errors import ToolError
from ..response import Response
from ..secrets import Secrets, is_secret
from ..secrets.names import is_opaque
from ..values import digest

SLOT = "header.Cookie"
_MOST_JARS = 10_000
_LABEL = re.compile(r"(?i:(set-)?cookie:\s*)")
_FIRST_NAME = re.compile(rf"{_LABEL.pattern}?(?P<name>[^\s=;]+)=[^=]")
_ATTRIBUTES = ("path", "domain", "expires", "max-age", "samesite")
_REMOVED = re.compile(r"(?i);\s*(max-age=(0|-\d+)\b|expires=[^;]*\b1970\b)")
# Several Set-Cookie headers arrive as one, with commas between, and a date holds one too.
_NEXT_COOKIE = re.compile(r", (?=[^\s=;,]+=)")


def name_of(scheme: Scheme, text: str) -> str:
    """Of the cookie that a scheme's credential is. Empty if it is none."""
    if scheme.location == "cookie":
        return scheme.parameter
    # Swagger 2.0 has no cookies, so its specs name the header.
    is_header = (scheme.location, scheme.parameter.lower()) == ("header", "cookie")
    first = _FIRST_NAME.match(text) if is_header else None
    return first["name"] if first else ""


def pasted(name: str, text: str, where: str) -> dict[str, str]:
    """The cookies in a bare value, in `name=value`, or in a whole header."""
    label = _LABEL.match(text)
    parts = (it.partition("=") for it in text[label.end() if label else 0 :].split(";"))
    cookies = {
        key.strip(): value.strip()
        for key, equals, value in parts
        if equals and key.strip().lower() not in _ATTRIBUTES
    }
    if name in cookies:
        return cookies
    if label or ";" in text:
        raise ToolError(
            "not_configured",
            f"None of the given cookies is named {name}, so nothing was sent. Ask the"
            f" user to check {where}.",
        )
    return {name: text}


class CookieHeader(str):
    """Its text, which remembers the jar that it was written from."""

    jar: dict[str, str]
    sent: dict[str, str]
    names: frozenset[str]
    """Of the cookies that the spec calls credentials."""

    def keep_private(self, secrets: Secrets) -> None:
        """A pasted header also holds plain settings, whose words the API's data shares."""
        for name, value in self.jar.items():
            if name in self.names or is_secret(name) or is_opaque(value):
                secrets.update((value, unquote(value.strip('"'))))

    def rotate(self, response: Response, secrets: Secrets) -> None:
        """Takes the new values of those that were sent. No other cookie is kept."""
        for line in _NEXT_COOKIE.split(response.headers.get("set-cookie", "")):
            name, _, value = map(str.strip, line.partition(";")[0].partition("="))
            # A slow reply must not bring back a value that a later one has replaced.
            is_current = name in self.sent and self.jar[name] == self.sent[name]
            if is_current and value and not _REMOVED.search(line):
                self.jar[name] = value
        self.keep_private(secrets)


class Jars:
    """One for each credential as it was given, so only who has that gets what followed."""

    def __init__(self) -> None:
        self._jars: dict[str, dict[str, str]] = {}

    def header(self, given: Mapping[str, Mapping[str, str]]) -> CookieHeader:
        """`given` has what was pasted for each cookie that the spec names."""
        cookies = {k: v for pasted in given.values() for k, v in pasted.items()}
        key = digest(cookies)
        jar = self._jars[key] = self._jars.pop(key, cookies)
        if len(self._jars) > _MOST_JARS:
            del self._jars[next(iter(self._jars))]
        header = CookieHeader("; ".join(map("=".join, jar.items())))
        header.jar, header.sent, header.names = jar, dict(jar), frozenset(given)
        return header
