"""An MCP client's entry for a package. A build prints one too, so this stays light."""

import re

from ..endpoint import Api
from ..http.servers import origin


def command_name(name: str) -> str:
    """Of the installed package, which is also its distribution's and its skill's."""
    return re.sub("_+", "-", f"{name}_tools")


def needed_variables(api: Api) -> dict[str, str]:
    """Those that only the user can fill in, each with an empty value."""
    has_server = origin(api.server) and "{" not in api.server
    settings = [*([] if has_server else ["BASE_URL"]), *(s.name for s in api.schemes)]
    return dict.fromkeys(map(api.variable, settings), "")


def through_uvx(api: Api, source: str) -> tuple[str, list[str]]:
    """The command and its arguments. uv installs the source anew when it has changed."""
    return "uvx", ["--from", source, command_name(api.name), "serve"]
