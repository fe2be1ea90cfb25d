"""Base URLs, from `servers` or from Swagger 2.0's host, basePath and schemes."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import urljoin, urlsplit

from toolc.diagnostics import suggest
from toolc.openapi.nodes import Node
from toolc.openapi.parameters import VARIABLE
from toolc.openapi.reading import Reading
from toolc.openapi.sources import is_url, public
from toolc.runtime.http.servers import moved, origin

_BARE_HOST = re.compile(r"//|(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?(/|$)")


class Servers:
    def __init__(self, reading: Reading, variables: Mapping[str, str]) -> None:
        self._reading = reading
        self._variables = variables
        self._met: set[str] = set()
        self._chosen: dict[tuple[str, ...], str | None] = {}
        source = public(reading.root.document.source)
        self._home = source if is_url(source) else ""
        root = reading.root
        self._offered = self._listed(root) or [self._from_host(root)]
        self.main, *self.others = dict.fromkeys(map(self._secure, self._offered))
        self._default = self.main
        if variables:
            self._default = next(iter(self._listed(root, defaults=True)), self.main)

    def override(self, operation: Node, *path_items: Node) -> str | None:
        """An operation's own server, where it differs from the document's."""
        own = next(filter(None, map(self._listed, (operation, *path_items))), [])
        if not own and operation.get("schemes"):
            own = [self._from_host(operation)]
        if (offer := tuple(own)) not in self._chosen:
            urls = [self._beside(self._secure(url, own)) for url in own]
            self._chosen[offer] = urls[0] if urls and self.main not in urls else None
        return self._chosen[offer]

    def token_url(self, url: str) -> str:
        """It may be relative to the document's server, and use that server's variables."""
        for server in self._reading.root.at("servers").elements()[:1]:
            if set(VARIABLE.findall(url)) <= server.at("variables").mapping.keys():
                url = self._filled(url, server, self._variables)
        return self._beside(urljoin(f"{self.main.partition('?')[0]}/", url))

    def _beside(self, url: str) -> str:
        """Another URL of the API. On the default host, it moves with the variables."""
        url, default = self._secure(url), self._secure(self._default)
        left_behind = origin(url) == origin(default) != origin(self.main)
        return moved(url, default, self.main) if origin(url) and left_behind else url

    def warn_of_unused_variables(self) -> None:
        for name in sorted(self._variables.keys() - self._met):
            self._reading.warn(
                "unknown-server-variable",
                self._reading.root.at("servers"),
                f"A value is given for {name!r}, but no server has such a variable.",
                suggest(name, sorted(self._met), "Remove it from `server_variables`."),
            )

    def _secure(self, url: str, others: Iterable[str] = ()) -> str:
        """The same address over https, if the spec offers that."""
        if not origin(url).startswith("http:"):
            return url
        plain = urlsplit(url)
        for offer in (*others, *self._offered, self._home):
            if not origin(offer).startswith("https:"):
                continue
            safe = urlsplit(offer)
            twin = origin(offer) == origin(url).replace("http:", "https:")
            if twin or (safe.hostname, safe.path) == (plain.hostname, plain.path):
                return plain._replace(scheme="https", netloc=safe.netloc).geturl()
        return url

    def _listed(self, owner: Node, *, defaults: bool = False) -> list[str]:
        if not owner.get("servers"):
            return []
        servers, values = owner.at("servers"), {} if defaults else self._variables
        return [self._url(server, values) for server in servers.elements() or [servers]]

    def _url(self, server: Node, values: Mapping[str, str]) -> str:
        template = server.value if isinstance(server.value, str) else server.text("url")
        return self._absolute(self._filled(template, server, values), server)

    def _filled(self, url: str, server: Node, values: Mapping[str, str]) -> str:
        return VARIABLE.sub(lambda found: self._value(server, found, values), url)

    def _value(
        self, server: Node, found: re.Match[str], values: Mapping[str, str]
    ) -> str:
        name = found[1]
        self._met.add(name)
        variable = server.at("variables").at(name)
        if name in values:
            return values[name]
        if variable.get("default") is not None:
            default = variable.text("default")
            secure = re.sub(r"^http\b", "https", default)
            starts_url = found.start() == 0
            return (
                secure if starts_url and secure in variable.texts("enum") else default
            )
        if name in self._variables:
            return self._variables[name]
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
            address, mark, query = url.partition("#")[0].partition("?")
            return public(urljoin(self._home, address)).rstrip("/") + mark + query
        except ValueError:
            self._reading.warn(
                "invalid-server",
                node,
                "The server's URL is not valid, and is ignored.",
                "Correct it, or give calls a base URL.",
            )
            return ""
