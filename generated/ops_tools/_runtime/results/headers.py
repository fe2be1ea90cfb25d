"""What a reply says in its headers and its status."""

from typing import Any

from ..response import Response
from ..values import to_text

NOT_MODIFIED = 304
_POINTS_TO_THE_OUTCOME = (201, 202, 302, 303)


def answering_headers(response: Response) -> dict[str, str]:
    """Those that the endpoint shows, and the place of what a write made."""
    shown = {name: text for name in response.shows if (text := response.header(name))}
    where = response.header("location")
    if where and (response.status in _POINTS_TO_THE_OUTCOME or not response.data):
        own_id = to_text(response.at("id")) if isinstance(response.data, dict) else ""
        if not own_id or not where.endswith(f"/{own_id}"):
            shown["location"] = where
    if response.items is not None:
        # The result gives that as its `total`.
        totals = [it for it in shown if "total" in it]
        return {
            k: v
            for k, v in shown.items()
            if k not in totals or v != str(response.total)
        }
    return shown


def without_body(response: Response, headers: dict[str, str]) -> dict[str, Any]:
    unchanged = {"not_modified": True} if response.status == NOT_MODIFIED else {}
    said = {"ok": True, "status": response.status, **unchanged}
    return said | {name: it for name, it in headers.items() if name not in said}
