"""An update by PUT: reads the row, merges the change into it, and sends the whole."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import ToolError, invalid_arguments
from ..http.request import Request
from ..response import Response
from ..steps.sender import Sender
from ..values import Pending, at, leaves, to_json, to_text
from .merging import EVERYTHING, UNKNOWN, Merge, leaves_out, recognized
from .targets import read_target

WOULD_CLEAR = "It would clear what was given no value and cannot be read:"


@dataclass(frozen=True)
class Update(Request):
    """Its own values are what the caller said. A repeat is known by those and an
    approval is held to them, so neither depends on what the row held at the time."""

    merged: Mapping[str, Any] = field(default_factory=dict)
    said: Mapping[str, Any] = field(default_factory=dict)
    guard: Mapping[str, str] = field(default_factory=dict)
    found: Response | None = None
    replaces_all: bool = False

    @property
    def whole(self) -> Request:
        # A credential or an idempotency key is filled in after the merge.
        added = {k: v for k, v in (self.body or {}).items() if k not in self.said}
        # What came from the row is base64 already.
        given = (p for p in self.endpoint.base64 if any(leaves(at(self.said, p))))
        return Request(
            replace(self.endpoint, base64=tuple(given)),
            self.path,
            self.query,
            {**self.guard, **self.header},
            self.cookie,
            {**self.merged, **added},
        )

    def encode(self) -> tuple[dict[str, str], bytes | None]:
        return self.whole.encode()


def as_sent(request: Request) -> Request:
    return request.whole if isinstance(request, Update) else request


async def merged(request: Request, cleared: Collection[str], sender: Sender) -> Request:
    endpoint, said = request.endpoint, request.body or {}
    fields = endpoint.merge
    if fields is None or not isinstance(said, dict):
        return request
    wants_row = leaves_out(fields, said) or any("." in path for path in cleared)
    needs_tag = endpoint.target and endpoint.target.needs_etag
    wants_tag = needs_tag and endpoint.if_match not in request.header
    wants_row &= EVERYTHING not in cleared
    if not (wants_row or wants_tag or cleared):
        return request
    found = await _read(request, sender) if wants_row or wants_tag else None
    is_new = found is not None and found.status == 404
    row = _row(request, found) if wants_row and not is_new else None
    if request.body is None and not isinstance(row, dict):
        return request
    merge = Merge(cleared, is_new)
    whole = merge.record(fields, said, row)
    if merge.lacking and not (found and isinstance(found.data, Pending)):
        raise _lacking(merge, request)
    sender.call.secrets.notice(whole)
    if merge.lost:
        sender.concerns.append(f"{WOULD_CLEAR} {_listed(merge.lost)}.")
    return Update(
        **vars(request),
        merged=whole,
        said=said,
        guard=_guard(request, found),
        found=found,
        replaces_all=EVERYTHING in cleared,
    )


async def _read(request: Request, sender: Sender) -> Response | None:
    target = request.endpoint.target
    if target is None or target.role != "updated":
        return None
    try:
        # A rehearsal reads it even after a planned write, to learn what cannot be kept.
        return await read_target(request, sender, aside=sender.rehearsing)
    except ToolError as error:
        status = error.status
        if error.retryable or status in (None, 401):
            error.message = (
                f"{request.endpoint.key} was not sent, since the row must be read first"
                f" to keep its other fields. {error.message}"
            )
            raise
        return Response(absent=True, status=404 if status == 410 else status)


def _row(request: Request, found: Response | None) -> Any:
    target, fields = request.endpoint.target, request.endpoint.merge
    if not (found and target and fields) or found.absent or found.cut:
        return UNKNOWN
    if isinstance(found.data, Pending):
        return {}
    row = recognized(fields, found.at(target.within))
    # `GET /user` may give the caller, where `PUT /user` changes whoever has the id.
    ids = {to_text(it) for it in (at(request.body, "id"), at(row, "id")) if it}
    return UNKNOWN if len(ids) > 1 and not target.read.path.endswith("}") else row


def _guard(request: Request, found: Response | None) -> dict[str, str]:
    """So that a change that someone makes after the read is not undone."""
    if found is None or any(name.lower() == "if-match" for name in request.header):
        return {}
    tag, declared = found.header("etag"), request.endpoint.if_match
    if declared and isinstance(found.data, dict):
        tag = tag or found.data.get("etag") or found.data.get("@odata.etag")
    if not isinstance(tag, str) or isinstance(tag, Pending):
        return {}
    # By the standard a weak tag never matches, nor may one of a compressed reply.
    is_strong = tag.startswith('"') and not found.header("content-encoding")
    return {declared or "If-Match": tag} if declared or is_strong else {}


def _lacking(merge: Merge, request: Request) -> ToolError:
    if merge.is_new:
        return invalid_arguments(
            "There is no such row, so nothing was sent. Check its id. Only if you mean"
            f" {request.endpoint.key} to create it, also give {_listed(merge.lacking)}."
        )
    if set(merge.lacking) & set(merge.lost):
        why = "the present value cannot be read"
    else:
        why = "the row would be left with no value there"
    return invalid_arguments(
        f"{request.endpoint.key} needs {_listed(merge.lacking)}, and {why}. Nothing was"
        " sent. Give each a value."
    )


def _listed(paths: list[str]) -> str:
    return ", ".join(map(to_json, dict.fromkeys(paths)))
