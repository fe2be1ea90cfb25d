"""The one error that tools raise. It travels in the result, for the model to read."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from .results.cut_marks import CLIPPED

if TYPE_CHECKING:
    from .response import Response


class ToolError(Exception):
    doubt = ""
    """If the server may have carried the request out all the same: what went wrong."""
    response: "Response | None" = None
    """The API's reply, if that is what failed."""

    def __init__(
        self, code: str, message: str, *, retryable: bool = False, **details: Any
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retryable = retryable
        """Whether the same call, unchanged, may work later."""
        self.details = details

    @property
    def status(self) -> int | None:
        """That of the API's reply, if one came."""
        return self.details.get("status")

    def as_data(self) -> dict[str, Any]:
        head = {"error": self.code, "message": self.message}
        details = {k: v for k, v in self.details.items() if v not in (None, [], {})}
        return {**head, "retryable": self.retryable, **details}


def nearest(word: str, choices: Iterable[str], limit: int = 3) -> list[str]:
    """What a mistaken word may have meant, best first."""
    wanted = _letters(word)[:200]
    known = {_letters(choice): choice for choice in choices}
    close = get_close_matches(wanted, known, limit, cutoff=0.65)
    partial = [k for k in known if min(len(k), len(wanted)) > 1 and _nest(k, wanted)]
    found = dict.fromkeys([*close, *sorted(partial, key=len)])
    return [known[key] for key in found][:limit]


def clip(text: str, limit: int = 300) -> str:
    return text if len(text) <= limit else text[:limit] + CLIPPED


def first_sentence(text: str) -> str:
    return text.partition(". ")[0].rstrip(".")


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, word.casefold()))


def _nest(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return long.startswith(short) or long.endswith(short)


def invalid_arguments(message: str, **details: Any) -> ToolError:
    return ToolError("invalid_arguments", message, **details)


def unsure_read(operations: Iterable[str]) -> ToolError:
    keys = list(operations)
    entries = ", ".join(f"{json.dumps(key)}: {{effect: read}}" for key in keys)
    return ToolError(
        "read_only",
        f"These tools are read-only, and only the wording of {' and '.join(keys)} says"
        " that it changes nothing, so it was not sent. If the user knows that it only"
        f" reads, they can add `tools: {{{entries}}}` to toolc.yaml and build again.",
    )
