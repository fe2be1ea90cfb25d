"""What a recording says of a tool call beside its requests, for a later build to learn from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import journal
from .calls import Invocation, Result
from .http.recording import record
from .tools.tool import Tool
from .values import compact

_QUOTED_ARGUMENT = re.compile(r"`(\w+)[`.\[]")


@dataclass
class Use:
    """Filled in as a call goes from a built-in to the tool that it names."""

    tool: Tool | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def record(self, file: Path, call: Invocation, result: Result) -> None:
        if told := self._told(result):
            record(file, call, journal.now(), {"use": told})

    def _told(self, result: Result) -> dict[str, Any] | None:
        """None for a call whose requests say it all."""
        entry = self.tool.entry if self.tool else {}
        if self.tool and not (entry or self.tool.code):
            return None  # A script, whose calls each tell of their own failure.
        if result.is_error:
            slots = entry.get("arguments", {})
            quoted = dict.fromkeys(_QUOTED_ARGUMENT.findall(result.data["message"]))
            names = [slots[name].get("name") for name in quoted if name in slots]
            told = {"error": result.data["error"], "arguments": names or None}
        elif entry.get("origin") == "builtin":
            found = [hit["name"] for hit in result.data.get("tools", ())]
            return {"search": self.arguments.get("query"), "found": found}
        # A further page asks for the same fields, and is no second wish for them.
        elif self.arguments.get("fields") and not self.arguments.get("cursor"):
            if self.tool and "fields" in self.tool.parameters:
                return None
            told = {"fields": self.arguments["fields"], "steps": entry.get("steps")}
        else:
            return None
        return compact({"operation": entry.get("operation"), **told})
