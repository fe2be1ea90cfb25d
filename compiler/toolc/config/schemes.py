"""Checks the security schemes of toolc.yaml, which a spec's leniency would pass over."""

from collections.abc import Iterator

from toolc.config.model import Config, FlowConfig, SchemeConfig
from toolc.diagnostics import Diagnostic, InputError
from toolc.openapi.documents import Document
from toolc.runtime.http.servers import is_confidential, origin

_NEEDS = {
    "http": ("scheme", "{type: http, scheme: basic}"),
    "apiKey": ("in name", "{type: apiKey, in: header, name: X-Api-Key}"),
    "oauth2": (
        "flows",
        "{type: oauth2, flows: {clientCredentials: {tokenUrl: /token}}}",
    ),
    "openIdConnect": (
        "openIdConnectUrl",
        "{type: openIdConnect, openIdConnectUrl: /.well-known/openid-configuration}",
    ),
}
_FLOW_NEEDS = {
    "authorizationCode": "authorizationUrl",
    "deviceAuthorization": "deviceAuthorizationUrl",
}


def check_schemes(config: Config, document: Document) -> None:
    faults = [
        Diagnostic(
            "config-invalid",
            document.place("security_schemes", name, *path),
            f"`security_schemes.{name}`: {problem}.",
            next_step,
        )
        for name, scheme in config.security_schemes.items()
        for path, problem, next_step in _faults(scheme)
    ]
    if faults:
        raise InputError(*faults)


def given_origins(config: Config) -> set[str]:
    """Of the URLs that the user wrote, and so trusts."""
    schemes = config.security_schemes.values()
    return {origin(url) for it in schemes for _, url in _urls(it)} - {""}


def _faults(scheme: SchemeConfig) -> Iterator[tuple[tuple[str, ...], str, str]]:
    keys, example = _NEEDS.get(scheme.type or "", ("", ""))
    said = {key.rstrip("_") for key, value in vars(scheme).items() if value} - {"flows"}
    flows = _flows(scheme)
    if scheme.oauth2MetadataUrl or flows:
        said.add("flows")
    for key in keys.split():
        if key not in said:
            yield (), f"`{key}` is missing", f"Write it like {example}."
    for kind, flow in flows.items():
        for key in dict.fromkeys((_FLOW_NEEDS.get(kind, "tokenUrl"), "tokenUrl")):
            if not getattr(flow, key):
                yield ("flows", kind), f"`{key}` is missing", "Add it to the flow."
    for path, url in _urls(scheme):
        if not (is_confidential(url) or (url[0] == "/" and url[:2] != "//")):
            yield (
                path,
                f"`{path[-1]}` is no https URL",
                "Give one, or a path on the API's server. Only loopback may use http.",
            )


def _flows(scheme: SchemeConfig) -> dict[str, FlowConfig]:
    flows = vars(scheme.flows) if scheme.flows else {}
    return {kind: flow for kind, flow in flows.items() if flow}


def _urls(scheme: SchemeConfig) -> Iterator[tuple[tuple[str, ...], str]]:
    owners = [((), scheme), *((("flows", k), it) for k, it in _flows(scheme).items())]
    for path, owner in owners:
        for key, url in vars(owner).items():
            if key.endswith("Url") and url:
                yield (*path, key), url
