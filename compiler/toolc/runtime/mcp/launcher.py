"""The entry for an MCP client's config, which a server prints on starting."""

import json
import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from ..endpoint import Api
from ..http.client import header_variable, is_private
from ..http.servers import origin
from ..http.tokens import scopes_variable
from ..secrets import MASK, mask, without_password
from ..secrets.names import is_opaque


def launcher(api: Api, options: Namespace) -> dict[str, Any]:
    """How a client starts this same server, from whatever folder it runs in."""
    package = Path(__file__).resolve().parents[2]
    arguments = ["-m", package.name, "serve"]
    if str(api.package).rpartition(".")[2] != package.name:
        # A renamed copy, such as `v1.2`, which only toolc could import.
        arguments = ["-m", "toolc", "serve", str(package)]
    for flag, value in {
        "--all": options.all,
        "--read-only": options.read_only,
        "--scripts": options.scripts,
        "--trust-client-approval": options.trust_client_approval,
        "--timeout": options.timeout,
        "--max-tokens": options.max_tokens,
        "--max-rate": options.max_rate,
        "--proxy": options.proxy and _without_user(options.proxy),
        "--ca-cert": _whole(options.ca_cert),
        "--client-cert": _whole(options.client_cert),
        "--client-key": _whole(options.client_key),
        "--record": _whole(options.record),
        "--context": options.context and json.dumps(_shown(options.context)),
    }.items():
        if value:
            arguments += [flag] if value is True else [flag, str(value)]
    environment = {"PYTHONPATH": str(package.parent)}
    for name, text in options.header:
        if is_private(name, text):
            environment[header_variable(api, name)] = text = ""
        arguments += ["--header", f"{name}: {text}" if text else name]
    for variable in (scopes_variable(api, scheme) for scheme in api.schemes):
        if scopes := os.environ.get(variable):
            environment[variable] = scopes
    variable = api.variable("BASE_URL")
    base_url = options.base_url or os.environ.get(variable, "")
    if base_url or not origin(api.server) or "{" in api.server:
        # A base URL's query is there to carry a key, whatever it is called.
        address, mark, _ = base_url.partition("?")
        environment[variable] = mask(address) + (mark and f"?{MASK}")
    # A client passes on no environment, and with another ledger a repeat is sent again.
    for variable in map(api.variable, ("LEDGER", "AUDIT_LOG")):
        if place := os.environ.get(variable):
            environment[variable] = (
                mask(without_password(place)) if "://" in place else _whole(place)
            )
    environment |= {api.variable(scheme.name): "" for scheme in api.schemes}
    return {"command": sys.executable, "args": arguments, "env": environment}


def _whole(path: str | None) -> str:
    return os.path.abspath(os.path.expanduser(path)) if path else ""


def _without_user(url: str) -> str:
    """Some proxies take their key as the user's name."""
    scheme, _, rest = url.partition("://")
    return f"{scheme}://{MASK}@{rest.rpartition('@')[2]}" if "@" in rest else url


def _shown(context: dict[str, Any]) -> Any:
    """Clients log what a server prints. A tenant's plain name stays, to be copied."""
    return mask({k: MASK if is_opaque(str(v)) else v for k, v in context.items()})


def print_config(api: Api, entry: dict[str, Any], note: str = "") -> None:
    config = json.dumps({"mcpServers": {api.name: entry}}, indent=2)
    heading = f"Serving {api.name}.{note} For an MCP client's config:"
    print(f"{heading}\n{config}", file=sys.stderr)
