"""The entry for an MCP client's config, which a server prints on starting."""

import json
import logging
import os
import re
import sys
from argparse import Namespace
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from ..endpoint import Api
from ..http.client import header_variable, is_private
from ..http.tokens import scopes_variable
from ..journal import expanded, state_folder
from ..login.store import FOLDER
from ..monitoring.watch import log
from ..secrets import MASK, mask, without_password
from ..secrets.names import is_opaque
from .entry import base_url_variable, command_name, needed_variables, through_uvx
from .limits import server_name, too_long

_LONG_NAMES = (
    "Cursor hides tools with names this long. Give each a shorter `name` in toolc.yaml."
)


def launcher(api: Api, options: Namespace) -> dict[str, Any]:
    """How a client starts this same server, from whatever folder it runs in."""
    package = Path(__file__).resolve().parents[2]
    command, arguments = sys.executable, ["-m", package.name, "serve"]
    environment = {"PYTHONPATH": str(package.parent)}
    if source := _copied_by_uvx(api, package):
        (command, arguments), environment = through_uvx(api, source), {}
    elif str(api.package).rpartition(".")[2] != package.name:
        # A renamed copy, such as `v1.2`, which only toolc could import.
        arguments = ["-m", "toolc", "serve", str(package)]
    for flag, value in {
        "--all": options.all,
        "--read-only": options.read_only,
        "--scripts": options.scripts,
        "--trust-client-approval": options.trust_client_approval,
        "--log-level": options.log_level,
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
    environment |= needed_variables(api)
    for name, text in options.header:
        if is_private(name, text):
            environment[header_variable(api, name)] = text = ""
        arguments += ["--header", f"{name}: {text}" if text else name]
    for variable in (scopes_variable(api, scheme) for scheme in api.schemes):
        if scopes := os.environ.get(variable):
            environment[variable] = scopes
    environment |= base_url_variable(api, options.base_url)
    # A client passes on no environment, and with another ledger a repeat is sent again.
    for variable in map(api.variable, ("LEDGER", "AUDIT_LOG")):
        if place := os.environ.get(variable):
            environment[variable] = (
                mask(without_password(place)) if "://" in place else _whole(place)
            )
    for variable in sorted(it for it in os.environ if it.startswith("OTEL_")):
        # Headers hold a collector's key, and so may the user or the query of its URL.
        text = "" if variable.endswith("HEADERS") else os.environ[variable]
        address, mark, _ = (_without_user(text) if "://" in text else text).partition(
            "?"
        )
        environment[variable] = mask(address) + (mark and f"?{MASK}")
    # Nor would it find a sign-in that is stored there.
    state = os.environ.get("XDG_STATE_HOME")
    if state and (state_folder(api) / FOLDER).is_dir():
        environment["XDG_STATE_HOME"] = state
    return {"command": command, "args": arguments, "env": environment}


def _copied_by_uvx(api: Api, package: Path) -> str:
    """From where, if this runs in uv's cache: a path there would outlast no rebuild."""
    if not Path(sys.prefix).resolve().parent.name.startswith("archive-v"):
        return ""
    name, site = command_name(api.name), [str(package.parent)]
    for own in distributions(name=name, path=site):
        if not (noted := json.loads(own.read_text("direct_url.json") or "{}")):
            break
        url = without_password(noted["url"])
        if vcs := noted.get("vcs_info"):
            revision = vcs.get("requested_revision")
            url = f"{vcs['vcs']}+{url}" + (f"@{revision}" if revision else "")
        if folder := noted.get("subdirectory"):
            url += f"#subdirectory={folder}"
        # An extra was asked for if all that it requires is here.
        optional = re.findall(
            r"(?m)^([\w.-]+).*extra == .([\w-]+)", "\n".join(own.requires or ())
        )
        absent = {e for it, e in optional if not any(distributions(name=it, path=site))}
        extras = ",".join(sorted({extra for _, extra in optional} - absent))
        return f"{name}[{extras}] @ {url}" if extras else url
    return ""


def _whole(path: str | None) -> str:
    return os.path.abspath(expanded(path)) if path else ""


def _without_user(url: str) -> str:
    """Some proxies take their key as the user's name."""
    scheme, _, rest = url.partition("://")
    return f"{scheme}://{MASK}@{rest.rpartition('@')[2]}" if "@" in rest else url


def _shown(context: dict[str, Any]) -> Any:
    """Clients log what a server prints. A tenant's plain name stays, to be copied."""
    return mask({k: MASK if is_opaque(str(v)) else v for k, v in context.items()})


def print_config(api: Api, tools: list[str], entry: dict[str, Any], note: str) -> None:
    """For a person, or as one line of the log, which can be pasted just the same."""
    name = server_name(api.name, tools)
    config = {"mcpServers": {name: entry}}
    if sys.stderr.isatty():
        heading = f"Serving {api.name}.{note} For an MCP client's config:"
        sys.stderr.write(f"{heading}\n{json.dumps(config, indent=2)}\n")
    else:
        sys.stderr.write(f"{json.dumps(config)}\n")
    if hidden := too_long(name, tools):
        log(logging.WARNING, "long_names", tools=hidden, message=_LONG_NAMES)
