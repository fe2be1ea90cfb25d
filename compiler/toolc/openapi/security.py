"""Security schemes, and which of them a request needs."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from toolc.diagnostics import suggest
from toolc.openapi.model import Scheme
from toolc.openapi.nodes import Node
from toolc.openapi.parameters import named_location
from toolc.openapi.reading import Reading
from toolc.openapi.servers import Servers

Requirements = tuple[tuple[str, ...], ...]


class Security:
    def __init__(
        self, reading: Reading, servers: Servers, operations: Iterable[Node]
    ) -> None:
        self._reading = reading
        self._servers = servers
        root, resolve = reading.root, reading.resolve_or_warn
        defined = resolve(resolve(root.at("components")).at("securitySchemes"))
        if defined.value is None:
            defined = resolve(root.at("securityDefinitions"))
        self._defined = sorted(defined.mapping)
        self.schemes: Mapping[str, Scheme] = {
            name: scheme
            for name, node in defined.entries()
            if (scheme := self._scheme(name, resolve(node)))
        }
        self.default = self._requirements(root.at("security")) or ((),)
        # Some generators write `security: []` everywhere, for want of any scheme.
        self._is_filler = not self._defined and all(
            node.get("security") == [] for node in operations
        )

    def of(self, operation: Node) -> Requirements:
        """Empty only where the operation refuses credentials, with `security: []`."""
        if operation.get("security") is None or self._is_filler:
            return self.default
        if operation.get("security") == []:
            return ()
        own = self._requirements(operation.at("security"))
        return own if any(own) else tuple(dict.fromkeys((*self.default, ())))

    @staticmethod
    def scopes(operation: Node) -> tuple[frozenset[str], ...]:
        found = (
            frozenset(scope for name in it.mapping for scope in it.texts(name))
            for it in operation.at("security").elements()
        )
        return tuple(filter(None, found))

    def grants(self, operation: Node) -> tuple[dict[str, str], ...]:
        owner = self._reading.root if operation.get("security") is None else operation
        found = tuple(
            {name: " ".join(sorted(it.texts(name))) for name in sorted(it.mapping)}
            for it in owner.at("security").elements()
        )
        return found if any(any(it.values()) for it in found) else ()

    def token_scopes(self, operation: Node) -> dict[str, tuple[str, ...]]:
        found = {}
        for name in (name for name, it in self.schemes.items() if it.token_url):
            needed = _needed(operation, name) or _needed(self._reading.root, name)
            if needed and needed != [self.schemes[name].scopes]:
                found[name] = tuple(map(" ".join, needed))
        return found

    def _requirements(self, listed: Node) -> Requirements:
        alternatives = []
        for alternative in listed.elements():
            names = [n for n, at in alternative.entries() if self._usable(n, at)]
            if names or not alternative.mapping:
                alternatives.append(tuple(names))
        return tuple(dict.fromkeys(alternatives))

    def _usable(self, name: str, node: Node) -> bool:
        if name not in self._defined:
            self._reading.warn(
                "unknown-security-scheme",
                node,
                f"No security scheme is named {name!r}, so nothing is sent for it.",
                suggest(name, self._defined, "Define it among the security schemes."),
            )
        return name in self.schemes

    def _scheme(self, name: str, node: Node) -> Scheme | None:
        kind, description = node.text("type").lower(), node.text("description")
        if kind == "http":
            kind = node.text("scheme").lower()
        location, parameter = named_location(node), node.text("name")
        if kind == "apikey" and parameter and location:
            return Scheme(name, "api_key", location, parameter, description=description)
        if kind == "basic":
            return Scheme(name, "basic", description=description)
        if kind in ("bearer", "oauth2", "openidconnect"):
            return self._token_scheme(name, node)
        if node.text("type").lower() == "http":
            self._reading.warn(
                "unsupported-security-scheme",
                node,
                f"Tools cannot work out the credentials of the HTTP scheme {kind!r}.",
                "Give the whole value of the Authorization header as the credential.",
            )
            return Scheme(name, "api_key", description=description)
        self._reading.warn(
            "unsupported-security-scheme",
            node,
            f"The scheme {name!r} is incomplete or not supported; nothing is sent for it.",
            "Correct it, or give the Toolbox an HTTP client that authenticates.",
        )
        return None

    def _token_scheme(self, name: str, node: Node) -> Scheme:
        flow = node.at("flows").at("clientCredentials")
        if node.text("flow") == "application":
            flow = node
        description = node.text("description")
        if token_url := flow.text("tokenUrl"):
            with suppress(ValueError):
                return Scheme(
                    name,
                    "oauth2",
                    token_url=self._servers.token_url(token_url),
                    scopes=next(iter(_needed(self._reading.root, name)), ()),
                    description=description,
                )
        return Scheme(name, "bearer", description=description)


def _needed(owner: Node, scheme: str) -> list[tuple[str, ...]]:
    """The sets of a scheme's scopes that are enough, the smallest first."""
    listed = (it for it in owner.at("security").elements() if scheme in it.mapping)
    return sorted(
        dict.fromkeys(tuple(sorted(it.texts(scheme))) for it in listed), key=len
    )
