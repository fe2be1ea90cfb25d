"""Base URLs, from `servers` or from Swagger 2.0's host, basePath and schemes."""

import re
from collections.abc import Mapping
from urllib.parse import urljoin, urlsplit

from toolc.diagnostics import suggest
from toolc.openapi.nodes import Node
from toolc.openapi.parameters import VARIABLE
from toolc.openapi.reading import Reading
from toolc.openapi.sources import is_url, public

_BARE_HOST = re.compile(r"//|(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?(/|$)")


class Servers:
    def __init__(self, reading: Reading, variables: Mapping[str, str]) -> None:
        self._reading = reading
        self._variables = variables
        self._met: set[str] = set()
        source = public(reading.root.document.source)
        self._home = source if is_url(source) else ""
        listed = self._listed(reading.root) or [self._from_host(reading.root)]
        self.main, *self.others = dict.fromkeys(listed)

    def override(self, operation: Node, *path_items: Node) -> str | None:
        """An operation's own server, where it differs from the document's."""
        own = next(filter(None, map(self._listed, (operation, *path_items))), [])
        if not own and operation.get("schemes"):
            own = [self._from_host(operation)]
        return own[0] if own and self.main not in own else None

    def warn_of_unused_variables(self) -> None:
        for name in sorted(self._variables.keys() - self._met):
            self._reading.warn(
                "unknown-server-variable",
                self._reading.root.at("servers"),
                f"A value is given for {name!r}, but no server has such a variable.",
                suggest(name, sorted(self._met), "Remove it from `server_variables`."),
            )

    def _listed(self, owner: Node) -> list[str]:
        if not owner.get("servers"):
            return []
        servers = owner.at("servers")
        return [self._url(server) for server in servers.elements() or [servers]]

    def _url(self, server: Node) -> str:
        template = server.value if isinstance(server.value, str) else server.text("url")
        url = VARIABLE.sub(lambda found: self._value(server, found[1]), template)
        return self._absolute(url, server)

    def _value(self, server: Node, name: str) -> str:
        self._met.add(name)
        variable = server.at("variables").at(name)
        if name in self._variables:
            return self._variables[name]
        if variable.get("default") is not None:
            return variable.text("default")
        self._reading.warn(
            "unset-server-variable",
            server,
            f"The server variable {name!r} has no default.",
            "Set it under `server_variables` in toolc.yaml, or give calls a base URL.",
        )
        return f"{{{name}}}"

    def _from_host(self, owner: Node) -> str:
        root, home = self._reading.root, urlsplit(self._home)
        schemes = [scheme.lower() for scheme in owner.texts("schemes")] or [home.scheme]
        scheme = "http" if "http" in schemes and "https" not in schemes else "https"
        host = root.text("host").rstrip("/") or home.netloc
        if host and not is_url(host):
            host = f"{scheme}://{host}"
        return self._absolute(f"{host}/{root.text('basePath').lstrip('/')}", root)

    def _absolute(self, url: str, node: Node) -> str:
        if _BARE_HOST.match(url) and not (self._home and url.startswith("//")):
            url = f"https://{url.removeprefix('//')}"
        try:
            urlsplit(url)
            return public(urljoin(self._home, url)).rstrip("/")
        except ValueError:
            self._reading.warn(
                "invalid-server",
                node,
                "The server's URL is not valid, and is ignored.",
                "Correct it, or give calls a base URL.",
            )
            return ""
