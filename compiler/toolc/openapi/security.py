"""Security schemes, and which of them a request needs."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from toolc.diagnostics import refuse, suggest
from toolc.openapi.model import Scheme
from toolc.openapi.nodes import Node
from toolc.openapi.parameters import named_location
from toolc.openapi.reading import Reading
from toolc.openapi.servers import Servers
from toolc.runtime.endpoint import Login

Requirements = tuple[tuple[str, ...], ...]


class Security:
    def __init__(
        self,
        reading: Reading,
        servers: Servers,
        operations: Iterable[Node],
        given: Node | None,
    ) -> None:
        """`given` has the schemes of toolc.yaml."""
        self._reading = reading
        self._servers = servers
        root, resolve = reading.root, reading.resolve_or_warn
        defined = resolve(resolve(root.at("components")).at("securitySchemes"))
        if defined.value is None:
            defined = resolve(root.at("securityDefinitions"))
        self._given = dict(given.entries()) if given else {}
        self._added = tuple(sorted(self._given.keys() - defined.mapping.keys()))
        nodes = {name: resolve(node) for name, node in defined.entries()}
        for name, node in self._given.items():
            nodes[name] = node if node.get("type") else _completed(name, node, nodes)
        self._defined = sorted(nodes)
        self.schemes: Mapping[str, Scheme] = {
            name: scheme
            for name in self._defined
            if (scheme := self._scheme(name, nodes[name]))
        }
        self.default = self._requirements(root.at("security")) or ((),)
        # Some generators write `security: []` everywhere, for want of any scheme.
        self._is_filler = bool(self._given or not self._defined) and all(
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
        named = {name for names in alternatives for name in names}
        if named and (added := tuple(it for it in self._added if it not in named)):
            alternatives = [added, *((name,) for name in added), *alternatives]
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
        description, login = node.text("description"), self._login(name, node)
        usual = _needed(self._reading.root, name) or [self._offered(name, flow)]
        if token_url := flow.text("tokenUrl"):
            with suppress(ValueError):
                return Scheme(
                    name,
                    "oauth2",
                    token_url=self._servers.token_url(token_url),
                    scopes=usual[0],
                    login=login,
                    description=description,
                )
        return Scheme(name, "bearer", login=login, description=description)

    def _login(self, name: str, node: Node) -> Login | None:
        def url(owner: Node, key: str) -> str | None:
            with suppress(ValueError):
                if written := owner.text(key):
                    return self._servers.token_url(written)
            return None

        flows, kind = node.at("flows"), node.text("type").lower()
        code, device = flows.at("authorizationCode"), flows.at("deviceAuthorization")
        if node.text("flow") == "accessCode":
            code = node
        token_url = url(code, "tokenUrl") or url(device, "tokenUrl")
        of_device = url(device, "tokenUrl")
        scopes = {*self._offered(name, code), *self._offered(name, device)}
        own = self._given.get(name)
        login = Login(
            authorization_url=url(code, "authorizationUrl"),
            device_url=url(device, "deviceAuthorizationUrl"),
            token_url=token_url,
            device_token_url=None if of_device == token_url else of_device,
            refresh_url=url(code, "refreshUrl") or url(device, "refreshUrl"),
            metadata_url=url(node, "openIdConnectUrl")
            or url(node, "oauth2MetadataUrl"),
            client_id=(own and own.text("clientId")) or None,
            scopes=(*sorted(scopes), *(["openid"] if kind == "openidconnect" else ())),
        )
        # The user can give the URLs that replace an implicit flow, but needs its scopes.
        is_implicit = "implicit" in (*flows.mapping, node.text("flow"))
        return login if login != Login() or is_implicit else None

    def _offered(self, name: str, flow: Node) -> tuple[str, ...]:
        """No operation names the scopes of a scheme that the spec lacks, so all count."""
        return tuple(sorted(flow.at("scopes").mapping)) if name in self._added else ()


def _completed(name: str, given: Node, defined: Mapping[str, Node]) -> Node:
    if name not in defined:
        raise refuse(
            "config-invalid",
            given.place,
            f"`security_schemes.{name}` has no `type`, and the spec has no such scheme.",
            suggest(
                name, sorted(defined), "Write it like {type: http, scheme: bearer}."
            ),
        )
    return Node(defined[name].mapping | given.mapping, given.document, given.path)


def _needed(owner: Node, scheme: str) -> list[tuple[str, ...]]:
    """The sets of a scheme's scopes that are enough, the smallest first."""
    listed = (it for it in owner.at("security").elements() if scheme in it.mapping)
    return sorted(
        dict.fromkeys(tuple(sorted(it.texts(scheme))) for it in listed), key=len
    )
