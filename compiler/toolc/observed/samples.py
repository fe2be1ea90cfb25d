"""One call of a read as evidence, whether a probe made it or a trace holds it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from toolc.facts.paths import PLACEHOLDER
from toolc.observed.reads import Read
from toolc.runtime.http.failures import denies_success
from toolc.runtime.response import Response
from toolc.runtime.results.envelopes import as_array
from toolc.runtime.values import to_json, to_text
from toolc.traces.calls import Exchange, parse_json
from toolc.words import last_word

HOLDERS = ("attributes", "metadata")
_IDENTIFYING = (
    "id",
    "uuid",
    "gid",
    "sid",
    "uid",
    "pk",
    "key",
    "number",
    "name",
    "slug",
    "sha",
)


@dataclass(frozen=True, eq=False)
class Sample:
    operation: str
    arguments: Mapping[str, Any]
    """By the API's own names, those that the spec lacks included."""
    reply: Response
    failure: str = ""
    """The code of the error that a tool would give."""

    @staticmethod
    def of(
        exchange: Exchange, operation: str, given: Mapping[str, Any], read: Read
    ) -> "Sample":
        query = dict(parse_qsl(exchange.url.partition("?")[2]))
        data, status = parse_json(exchange.response_body), exchange.status
        data = as_array(data) if read.rows == "" else data
        reply = Response(
            data, status, headers=exchange.response_headers, url=exchange.url
        )
        failed = not 200 <= status < 300 or denies_success(data)
        failure = exchange.failure or ("failed" if failed else "")
        return Sample(operation, {**query, **given}, reply, failure)

    @property
    def place(self) -> tuple[str, ...]:
        """The values in its path, in order."""
        names = PLACEHOLDER.findall(self.operation)
        return tuple(to_text(self.arguments.get(name)) for name in names)

    def rows(self, path: str) -> list[Any] | None:
        data = self.reply.data
        held = self.reply.at(path) if isinstance(data, list) != bool(path) else None
        return held if isinstance(held, list) and not self.failure else None

    def scope(self, is_left_out: Callable[[str], bool]) -> str:
        """Equal for two calls whose other arguments are."""
        kept = ((k, v) for k, v in self.arguments.items() if not is_left_out(k))
        return repr(sorted((name, to_text(value)) for name, value in kept))


def records(samples: Iterable[Sample], path: str) -> list[dict[str, Any]]:
    """Each row once."""
    rows = (row for sample in samples for row in sample.rows(path) or ())
    return list({to_json(row): row for row in rows if isinstance(row, dict)}.values())


def identities(rows: list[Any]) -> list[str]:
    """The same for a row that comes again, even if a clock or a score in it has moved."""
    return [to_json(_identifying(row) or row) for row in rows]


def own_fields(row: Mapping[str, Any]) -> dict[str, Any]:
    """With those that some APIs keep a level down, such as `metadata.name`."""
    held = (row.get(name) for name in HOLDERS)
    return {k: v for it in (*held, row) if isinstance(it, dict) for k, v in it.items()}


def _identifying(row: Any) -> dict[str, Any]:
    fields = own_fields(row).items() if isinstance(row, dict) else ()
    kept = {k: v for k, v in fields if last_word(k) in _IDENTIFYING}
    # A row that has only its parent's id is told apart by all else that it holds.
    return kept if any(name.lower().strip("_") in _IDENTIFYING for name in kept) else {}
