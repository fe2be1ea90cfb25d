"""A patch that takes a field mask, which some APIs read as "every field" if it is absent."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..http.request import Request


def with_field_mask(request: Request) -> Request:
    """Names the fields that the body holds, unless the caller gave a mask."""
    name, body = request.endpoint.field_mask, request.body
    if not name or request.query.get(name) or not isinstance(body, dict):
        return request
    # These say which row is meant, and APIs refuse a mask that would change them.
    keys = [it for it in request.path.values() if isinstance(it, str) and "/" in it]
    changed = {k: v for k, v in body.items() if k != "etag" and v not in keys}
    mask = ",".join(_paths(changed or body))
    return request.filled({f"query.{name}": mask}) if mask else request


def _paths(record: Mapping[str, Any]) -> Iterator[str]:
    """Down to each value, so that its neighbours in a nested record stay."""
    for key, value in record.items():
        own = key if key.isidentifier() else "`{}`".format(key.replace("`", "``"))
        if isinstance(value, dict) and value:
            yield from (f"{own}.{path}" for path in _paths(value))
        else:
            yield own
