"""Tells at build time which of the spec's other hosts will get no credential."""

from collections.abc import Iterator, Mapping

from toolc.diagnostics import Diagnostic
from toolc.facts.model import Api
from toolc.runtime import endpoint as runtime
from toolc.runtime.http.servers import origin, stays


def unlisted_origins(
    api: Api, connection: runtime.Api, endpoints: Mapping[str, runtime.Endpoint]
) -> Iterator[Diagnostic]:
    uses = [
        (s.token_url, api.place, f"The token URL of {s.name!r}", "client secret")
        for s in connection.schemes
    ]
    for key, endpoint in endpoints.items():
        own = endpoint.security
        if (
            any(connection.security if own is None else own)
            or endpoint.credential_slots
        ):
            place = api.operations[key].place
            uses.append((endpoint.server, place, f"The server of {key}", "credential"))
    settled = {"", *map(origin, connection.allow_origins)}
    for url, place, subject, secret in uses:
        if (
            url
            and "{" not in url
            and origin(url) not in settled
            and not stays(url, api.server)
        ):
            settled.add(origin(url))
            yield Diagnostic(
                "origin-not-allowed",
                place,
                f"{subject} is at {origin(url)}, and the API's server is not. No"
                f" {secret} goes there unless that origin is allowed.",
                f"If you trust it, put `allow_origins: [{origin(url)}]` in toolc.yaml.",
            )
