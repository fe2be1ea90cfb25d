"""What of a recording may enter a package: it is committed, and a recording is private."""

import re
from collections import Counter
from collections.abc import Mapping
from urllib.parse import urlsplit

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


def own_hosts(matched: Counter[str], api: Api) -> list[str]:
    """Of the hosts whose calls matched, those that are this API, the busiest first.

    A browser's recording holds other sites, and one of them may have the same path. Where
    no host is the spec's, as on a test server, a host with few of the calls is another site.
    """
    servers = {api.server, *api.other_servers}
    servers |= {op.server for op in api.operations.values() if op.server}
    named = {urlsplit(server).netloc.lower() for server in servers} - {""}
    busiest = sorted(matched, key=lambda host: (-matched[host], host))
    if named.intersection(busiest):
        return [host for host in busiest if host in named or not host]
    return [host for host in busiest if matched[host] * 2 > matched[busiest[0]]]
