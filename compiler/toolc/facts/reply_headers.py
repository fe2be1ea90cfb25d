"""Which of a reply's headers are part of the answer, and which are plumbing."""

import re
from collections import Counter

from toolc.facts.model import Api, Operation
from toolc.facts.paths import blanked

_PLUMBING = re.compile(
    r"^(accept-ranges|age|alt-svc|cache-control|connection|date|expect-ct|keep-alive"
    r"|nel|p3p|pragma|report-to|server|server-timing|set-cookie2?|transfer-encoding"
    r"|traceparent|tracestate|vary|via|x-runtime|x-served-by|expires"
    r"|content-(encoding|language|length|type))$"
    r"|^(access-control|cf|cross-origin)-|(^|-)cache(-|$)|rate-?limit|powered-by"
    r"|security|protection|-(options|policy|policies)$|api-version|response-time"
    r"|(request|trace|correlation|interaction)-?id"
)
"""What HTTP, browsers, proxies and logs need, whatever the call was about."""
_PAGING = re.compile(
    r"pag(e|ing|ination)|cursor|continuation|next|prev|offset|limit|more"
)
_ALWAYS_ABOUT_THE_ANSWER = re.compile(r"^etag$|location$|count|total")
_OF_A_BODY = ("content-length", "content-type", "etag", "last-modified")
_VALIDATORS = {
    "if-match": "etag",
    "if-none-match": "etag",
    "if-modified-since": "last-modified",
    "if-unmodified-since": "last-modified",
}
"""Each condition of a request, and the header that gives its value."""
_FEWEST_FOR_A_HABIT = 5
_SHARE_FOR_A_HABIT = 0.8


class ReplyHeaders:
    def __init__(self, api: Api) -> None:
        operations = api.operations.values()
        counts = Counter(name for op in operations for name in op.success.headers)
        least = max(_FEWEST_FOR_A_HABIT, _SHARE_FOR_A_HABIT * len(operations))
        asked = {name for op in operations for name in _sent_by(op)}
        # What nearly every operation gives, and none takes, is about the server.
        self._habitual = {
            name
            for name, count in counts.items()
            if count >= least
            and name not in asked
            and not _ALWAYS_ABOUT_THE_ANSWER.search(name)
        }
        self._needed_at: dict[str, set[str]] = {}
        self._needed_below: dict[str, set[str]] = {}
        for op in operations:
            for name in _sent_by(op) & _VALIDATORS.keys():
                self._need(_VALIDATORS[name], blanked(op.path).rstrip("/"))

    def shown(self, op: Operation) -> tuple[str, ...]:
        """In lower case. A validator that some request needs is shown even undeclared."""
        names = {
            name
            for name in op.success.headers
            if not (_PLUMBING.search(name) or name in self._habitual)
        }
        path = blanked(op.path).rstrip("/")
        needed = self._needed_at.get(path, set())
        if op.method == "HEAD":
            names.update(_OF_A_BODY)
        elif op.rows is None:
            needed = needed | self._needed_below.get(path, set())
        else:
            # A list's validator is none of its rows', and its paging is toolc's job.
            names -= {"link", *_VALIDATORS.values()}
            names -= {name for name in names if op.paging and _PAGING.search(name)}
        return tuple(sorted(names | needed))

    def _need(self, validator: str, path: str) -> None:
        self._needed_at.setdefault(path, set()).add(validator)
        # It may be of the item that an action is on, or of the one that a POST made.
        self._needed_below.setdefault(path.rpartition("/")[0], set()).add(validator)


def _sent_by(op: Operation) -> set[str]:
    return {it.name.lower() for it in op.parameters if it.location == "header"}
