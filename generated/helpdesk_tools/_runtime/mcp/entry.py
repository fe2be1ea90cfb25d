"""An MCP client's entry for a package. A build prints one too, so this stays light."""

import os
import re

from ..endpoint import Api
from ..http.servers import origin
from ..secrets import MASK, mask


def command_name(name: str) -> str:
    """Of the installed package, which is also its distribution's and its skill's."""
    return re.sub("_+", "-", f"{name}_tools")


def needed_variables(api: Api) -> dict[str, str]:
    """Those that only the user can fill in, each with an empty value."""
    has_server = origin(api.server) and "{" not in api.server
    settings = [*([] if has_server else ["BASE_URL"]), *(s.name for s in api.schemes)]
    return dict.fromkeys(map(api.variable, settings), "")


def base_url_variable(api: Api, given: str | None = None) -> dict[str, str]:
    """Empty if none is set. A query is there to carry a key, whatever it is called."""
    variable = api.variable("BASE_URL")
    address, mark, _ = (given or os.environ.get(variable, "")).partition("?")
    return {variable: mask(address) + (mark and f"?{MASK}")} if address else {}


def through_uvx(api: Api, source: str) -> tuple[str, list[str]]:
    """The command and its arguments. uv installs the source anew when it has changed."""
    return "uvx", ["--from", source, command_name(api.name), "serve"]
