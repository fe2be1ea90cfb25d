"""Which of a recording's hosts are this API."""

import pickle
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from tempfile import SpooledTemporaryFile
from typing import TypeVar

from toolc.facts.model import Api
from toolc.traces.calls import Exchange

_Match = TypeVar("_Match")
_HOST = re.compile(r"(?:[^/?#]*//(?:[^/?#]*@)?([^/?#]*))?")
_IN_MEMORY = 2**24


def host_of(url: str) -> str:
    host: str = _HOST.findall(url)[0].lower()
    return host.removesuffix(":443").removesuffix(":80")


def of_own_hosts(
    matched: Iterable[tuple[Exchange, _Match]],
    api: Api,
    set_aside: Callable[[Counter[str]], None],
) -> Iterator[tuple[Exchange, _Match]]:
    """One file's calls of this API. Those in doubt wait on disk until its end."""
    named, counts, waiting = _named_hosts(api), Counter[str](), 0
    with SpooledTemporaryFile(_IN_MEMORY) as spool:
        for exchange, match in matched:
            # A package calls only its own API, wherever that is served.
            host = "" if exchange.tool else host_of(exchange.url)
            counts[host] += bool(host)
            if not host or host in named:
                yield exchange, match
            else:
                pickle.dump((exchange, match), spool)
                waiting += 1
        own = own_hosts(+counts, api)
        spool.seek(0)
        for exchange, match in (pickle.load(spool) for _ in range(waiting)):
            if host_of(exchange.url) in own:
                yield exchange, match
    if others := Counter({h: n for h, n in counts.items() if n and h not in own}):
        set_aside(others)


def own_hosts(matched: Counter[str], api: Api) -> list[str]:
    """Of the hosts whose calls matched, those that are this API, the busiest first.

    A browser's recording holds other sites, and one of them may have the same path. Where
    no host is the spec's, as on a test server, a host with few of the calls is another site.
    """
    named = _named_hosts(api)
    busiest = sorted(matched, key=lambda host: (-matched[host], host))
    if named.intersection(busiest):
        return [host for host in busiest if host in named or not host]
    return [host for host in busiest if matched[host] * 2 > matched[busiest[0]]]


# A folder may hold thousands of cassettes.
@lru_cache(maxsize=1)
def _named_hosts(api: Api) -> frozenset[str]:
    servers = {api.server, *api.other_servers}
    servers |= {op.server for op in api.operations.values() if op.server}
    return frozenset(map(host_of, servers)) - {""}
