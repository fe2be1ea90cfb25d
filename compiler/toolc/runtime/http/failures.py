"""Turns a reply that reports failure into an error with a next move."""

import re
from math import ceil
from typing import Any

from ..errors import ToolError, clip
from ..response import Response
from ..secrets import mask
from .complaints import explains, words_of
from .waits import retry_after

PROBLEM = "application/problem+"
"""The media types that only a failure has."""
SUCCESS_FLAGS = ("ok", "success", "succeeded")
_FIX = "If it names a value, correct that before you call again."
_SAMPLE = 200
_ABOUT_THE_CALL = re.compile(
    r"(?i)(status_?)?code|status|msg|message|errors?|details?|path|time(stamp)?"
    r"|(req(uest)?|trace|log)_?id"
)
_CODES = {
    401: "unauthorized",
    402: "forbidden",
    403: "forbidden",
    404: "not_found",
    408: "server_error",
    409: "conflict",
    410: "gone",
    412: "conflict",
    422: "rejected",
    423: "conflict",
    428: "conflict",
    429: "rate_limited",
}
_CODES_BY_CLASS = {2: "api_error", 3: "redirected", 4: "bad_request"}
# A status is all that is known here, so no move claims a cause.
_MOVES = {
    "api_error": f"Its reply says that the call failed. {_FIX}",
    "redirected": "This redirect does not lead to the answer. Ask the user to check the"
    " credentials and the base URL.",
    "bad_request": f"The API refused the request. {_FIX}",
    "unauthorized": "The credentials may be missing, wrong or expired.",
    "forbidden": "The request was denied. Do not retry or work around it; tell the user"
    " what was denied.",
    "not_found": "A value may be wrong, or these credentials may not see it. Check each"
    " value with the tool that lists it, the outermost first.",
    "conflict": "It may exist already, have changed, or be locked. Read its present"
    " state, then decide whether the call is still needed.",
    "gone": "The API says that this is no longer there. The same call will not help.",
    "rejected": f"The API did not accept the request. {_FIX}",
    "rate_limited": "A limit on requests was reached. Wait, then call again.",
    "server_error": "That may pass, or an argument may have caused it. Check the"
    " arguments, try again later, and tell the user if it lasts.",
}
_STALE = "Read it again, and send the version that the read shows, such as its `etag`."
_CSRF = re.compile(r"(?i)\b[cx]srf")
_SEND_CSRF = (
    "The server wants a CSRF token, as from a browser. If no argument takes one, ask the"
    " user to send it, and its session cookie, with --header."
)
_UNSUPPORTED = "The server does not support this request. Tell the user."
_MOVES_BY_STATUS = {
    402: "The API asks for a payment or a larger plan. Tell the user.",
    405: _UNSUPPORTED,
    412: f"A condition of the request does not hold, so it may have changed. {_STALE}",
    413: "The request is too large for the server. Send less.",
    428: f"The API takes this only with a condition. {_STALE}",
    501: _UNSUPPORTED,
}


def failure(response: Response) -> ToolError | None:
    """Of a read, which answers Not Modified if it asked. `verdicts` judges a write."""
    if response.status >= 300 and response.status != 304:
        return refusal(response)
    if unread := _unreadable(response):
        return unread
    if response.media_type.startswith(PROBLEM):
        return refusal(response)
    # A catalogue of codes gives the one that was asked for.
    denied = denies_success(response.data)
    is_asked = denied and response.step.endswith(f"/{response.data.get('code')}")
    return refusal(response) if denied and not is_asked else None


def answer_of(response: Response) -> str:
    said = words_of(response)
    return f"HTTP {response.status}{_destination(response)}" + (said and f": {said}")


def refusal(response: Response) -> ToolError:
    status, wait = response.status, retry_after(response)
    code = _CODES.get(status) or _CODES_BY_CLASS.get(status // 100, "server_error")
    if status == 403 and wait is not None:
        code = "rate_limited"
    retryable = code in ("rate_limited", "server_error") and status != 501
    if not (retryable or response.header("retry-after")):
        wait = None
    move = _MOVES_BY_STATUS.get(status, _MOVES[code])
    if status in (400, 403, 419, 422) and _CSRF.search(words_of(response)):
        move = _SEND_CSRF
    return ToolError(
        code,
        f"{response.step} answered {answer_of(response)}. {move}",
        retryable=retryable,
        status=status,
        step=response.step,
        retry_after_seconds=None if wait is None else ceil(wait),
    )


def _unreadable(response: Response) -> ToolError | None:
    """The start of a JSON value is no answer. One that is only too large is told apart."""
    if not response.broken or (response.cut and not response.stalled):
        return None
    flaw = "stalled before its end" if response.stalled else "is not valid"
    return ToolError(
        "timeout" if response.stalled else "broken_reply",
        f"{response.step} answered HTTP {response.status}, but its JSON {flaw}, so the"
        " answer is not known. Try again, or ask for less. It began:"
        f" {words_of(response, _SAMPLE)}",
        retryable=True,
        status=response.status,
        step=response.step,
    )


def _destination(response: Response) -> str:
    """Without its query, which on the way to a sign-in page is long and private."""
    where = (response.header("location") or "").partition("?")[0]
    return f" (to {clip(mask(where))})" if where and response.status // 100 == 3 else ""


def denies_success(data: Any) -> bool:
    """A record with an id, or with no explanation, only has such a field."""
    if not isinstance(data, dict):
        return False
    if "jsonrpc" in data or data.keys() == {"id", "result", "error"}:
        return bool(data.get("error")) and data.get("result") is None
    if "id" in data:
        return False
    denied = any(data.get(key) is False for key in ("ok", "success", "Success"))
    # Serializers differ on whether they write `data: null`.
    has_null = "data" in data and data["data"] is None
    if has_null or all(map(_ABOUT_THE_CALL.fullmatch, data)):
        failed = stated_class(data) in ("4", "5") and bool({"msg", "message"} & {*data})
        denied |= failed or (has_null and bool(data.get("errors")))
    return denied and (explains(data) or data.keys() <= {"ok", "success", "status"})


def stated_class(data: dict[str, Any]) -> str:
    """The first digit of a code that an envelope gives in place of a status.

    APIs differ on their code for success, but none starts as HTTP's failures do.
    """
    stated = (
        str(data.get(key)) for key in ("code", "status", "statusCode", "status_code")
    )
    # A longer one, beside nothing but a `message`, may be a voucher's.
    longest = 9 if {"data", "msg"} & {*data} else 3
    return next(
        (it[0] for it in stated if it.isdecimal() and 3 <= len(it) <= longest), ""
    )
