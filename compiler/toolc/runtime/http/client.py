"""The HTTP client that a command line asks for: certificates, proxy and headers."""

import os
import ssl
from argparse import Namespace

import httpx2

from ..endpoint import Api
from ..secrets import MASK, mask
from ..secrets.names import is_opaque, suspicion
from ..secrets.scope import running
from ..secrets.urls import password_parts


def header_variable(api: Api, name: str) -> str:
    return api.variable(f"header {name}")


def is_private(name: str, text: str) -> bool:
    """Of a `--header`. One with no text comes from the environment for that reason."""
    return bool(not text or suspicion(name) or is_opaque(text) or mask(text) != text)


def client_for(api: Api, options: Namespace) -> httpx2.AsyncClient | None:
    """None if the toolbox's own will do."""
    if options.client_key and not options.client_cert:
        raise ValueError("--client-key needs --client-cert.")
    if not (options.header or options.proxy or options.ca_cert or options.client_cert):
        return None
    headers = {name: _value(api, name, text) for name, text in options.header}
    private = [headers[it[0]].decode() for it in options.header if is_private(*it)]
    private += password_parts(options.proxy or "")

    async def keep_private(_: httpx2.Request) -> None:
        if secrets := running.get():
            secrets.update(private)

    verify = _tls(options)
    try:
        return httpx2.AsyncClient(
            verify=verify,
            proxy=options.proxy,
            headers=headers,
            event_hooks={"request": [keep_private]},
        )
    except (ValueError, httpx2.InvalidURL):
        # The library's own words would repeat the proxy's password.
        raise ValueError(
            "--proxy must be like http://proxy.example.com:3128."
        ) from None
    except ImportError as problem:
        raise ValueError(f"The proxy needs another package. {problem}") from None


def _value(api: Api, name: str, text: str) -> bytes:
    variable = header_variable(api, name)
    text = text or os.environ.get(variable, "").strip()
    if not text or text == MASK:
        raise ValueError(
            f"--header {name} has no value. Set {variable}, or write '{name}: value'."
        )
    if not text.isprintable():
        raise ValueError(f"--header {name} must be one line of text.")
    return text.encode()


def _tls(options: Namespace) -> ssl.SSLContext:
    try:
        # These replace the usual authorities, as curl's --cacert does.
        context = (
            ssl.create_default_context(cafile=options.ca_cert)
            if options.ca_cert
            else httpx2.create_ssl_context()
        )
    except OSError:
        raise ValueError("--ca-cert must be a PEM file of certificates.") from None
    if options.client_cert:
        try:
            # With no password given, OpenSSL would ask for one, perhaps on MCP's stdin.
            context.load_cert_chain(options.client_cert, options.client_key, "")
        except OSError:
            raise ValueError(
                "--client-cert must be a PEM certificate. Its key, with no password, goes"
                " in the same file or in --client-key."
            ) from None
    return context
