"""Finds the values of a write that its reply shows were not taken."""

import re
from decimal import Decimal
from math import isclose
from typing import Any

from ..errors import clip
from ..http.failures import SUCCESS_FLAGS
from ..http.request import Request
from ..response import Response
from ..results.fields import without_id
from ..secrets import mask
from ..values import candidate_records, leaves, to_json, to_text

_WORD = re.compile(r"[A-Za-z_-]{1,30}")
_DECIMAL = re.compile(r"-?[0-9]{1,99}(\.[0-9]{1,99})?([eE][+-]?[0-9]{1,2})?")
_ID_KEY = re.compile(r"(?i)(id|number)$")
_STATES = ("state", "status")


def ignored_values(request: Request, response: Response) -> dict[str, str]:
    """By field. Free text is not compared, as servers trim and reformat it."""
    sent, endpoint = request.body, request.endpoint
    may_echo = response.status != 202 and endpoint.method != "DELETE"
    if not (isinstance(sent, dict) and may_echo):
        return {}
    record = _echo(sent, response.data)
    found = {}
    for name, value in sent.items():
        if value in (None, "", [], {}) or name in endpoint.base64:
            continue
        key = name if name in record else without_id(name)
        if key in record:
            lost = _lost(value, record[key])
        else:
            lost = _still_pending(name, value, record)
        compared = [{name: value}, {key: record.get(key)}]
        # An API seldom gives a secret back, and the note would quote it.
        if lost and mask(compared) == compared:
            found[name] = clip(lost, 200)
    return found


def _echo(sent: dict[str, Any], data: Any) -> dict[str, Any]:
    """The record in the reply that mirrors the request."""
    if isinstance(data, list) and len(sent) == 1:
        ((name, value),) = sent.items()
        return {name: data} if isinstance(value, list) else {}
    if not isinstance(data, dict):
        return {}
    records = [data] if "id" in data else candidate_records(data)
    return max(records, key=lambda record: len(sent.keys() & record.keys()))


def _lost(value: Any, got: Any) -> str:
    if got in (None, "", []):
        return f"{to_json(value)} was sent, but the reply has none." if value else ""
    if isinstance(value, list) and isinstance(got, list):
        dropped = [v for v in value if isinstance(v, str | int) and not _holds(got, v)]
        # All there, and all different: the API has put them in other words.
        translated = len(dropped) == len(value) == len(got) and not _ids(got)
        if dropped and not translated:
            return f"{to_json(dropped)} was sent, but is not in the reply."
    elif _is_altered(value, got):
        return f"{to_json(value)} was sent, but the reply has {to_json(got)}."
    elif _comparable(value, got) and not _holds([got], value):
        shown = got["id"] if isinstance(got, dict) else got
        return f"{to_json(value)} was sent, but the reply has {to_json(shown)}."
    return ""


def _is_altered(value: Any, got: Any) -> bool:
    """Whether a decimal came back as another, as when the API has rounded it."""
    texts = to_text(value), to_text(got)
    # Digits alone, as text, may be a code that the API has put in its own form.
    if not (all(map(_DECIMAL.fullmatch, texts)) and "." in "".join(texts)):
        return False
    sent, kept = map(Decimal, texts)
    # A float of 32 bits adds noise far behind the digits that were sent.
    is_noise = len(texts[1]) > len(texts[0]) + 5 and isclose(sent, kept, rel_tol=1e-7)
    return sent != kept and not is_noise


def _holds(rows: list[Any], value: Any) -> bool:
    """A number is looked for only among ids, since small ones turn up anywhere."""
    held = _ids(rows) if isinstance(value, int) and _ids(rows) else leaves(rows)
    return to_text(value).casefold() in (to_text(leaf).casefold() for leaf in held)


def _ids(rows: list[Any]) -> list[Any]:
    records = (row for row in rows if isinstance(row, dict))
    return [v for row in records for k, v in row.items() if _ID_KEY.search(k)]


def _comparable(value: Any, got: Any) -> bool:
    if isinstance(got, dict):
        return type(value) is int and type(got.get("id")) is int
    if not (isinstance(value, str) and isinstance(got, str)):
        return type(value) is type(got) and isinstance(value, int)
    if not (_WORD.fullmatch(value) and _WORD.fullmatch(got)):
        return False
    one, other = (re.sub(r"[_-]", "", word.lower()) for word in (value, got))
    # `close` gives `closed`, and a reply's own `status` may be about the call.
    return not (
        one.startswith(other)
        or other.startswith(one)
        or other in (*SUCCESS_FLAGS, "accepted")
    )


def _still_pending(name: str, value: Any, record: dict[str, Any]) -> str:
    """An action that was asked for, and a state that shows that nothing came of it."""
    pending = any(to_text(record.get(key)).lower() == "pending" for key in _STATES)
    if name in ("event", "action") and pending and to_text(value).lower() != "pending":
        return f"{to_json(value)} was sent, but the state is still pending."
    return ""
