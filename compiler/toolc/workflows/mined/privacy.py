"""What of a recording may enter a package: it is committed, and a recording is private."""

import re
from collections import Counter
from collections.abc import Mapping

from toolc.facts.model import Api

_METHODS = ("DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY")


def in_spec_words(unmatched: Mapping[str, int], api: Api) -> dict[str, int]:
    """Unmatched calls, the most frequent first, with `*` for all that the spec lacks."""
    keys = [*api.operations, *(it.operation for it in api.excluded)]
    texts = (*keys, api.server, *api.other_servers)
    known = {*_METHODS, *(part for it in texts for part in re.split("[ /]", it))}
    counts: Counter[str] = Counter()
    for label, count in unmatched.items():
        # What stands in parentheses is toolc's own.
        shown = re.sub(
            r"(\([a-z ]+\))$|[^ /]+",
            lambda it: it[0] if it[1] or it[0] in known else "*",
            label,
        )
        counts[shown] += count
    return dict(sorted(counts.items(), key=lambda it: (-it[1], it[0])))
