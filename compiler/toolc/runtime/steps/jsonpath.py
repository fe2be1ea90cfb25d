"""JSONPath queries in conditions."""

import re
from importlib import import_module
from typing import Any

from ..values import pending_in, to_json

_GAP = re.compile(r"\{\$(\d+)\}")


def select(data: Any, query: str, *values: Any, as_row: bool = False) -> Any:
    """What a query finds, or None if that cannot be known. `{$0}` is the first value.

    With `as_row`, a filter tests an object itself, and not its members.
    """
    if pending := pending_in([data, *values]):
        return pending[0]
    if not isinstance(data, dict | list) or None in values:
        return None
    # By name, as only a package that has a query requires it.
    jsonpath = import_module("jsonpath_rfc9535")
    filled = _GAP.sub(lambda gap: to_json(values[int(gap[1])]), query)
    rows = [data] if as_row and isinstance(data, dict) else data
    try:
        return jsonpath.find(filled, rows).values()
    except (jsonpath.JSONPathError, RecursionError):
        return None
