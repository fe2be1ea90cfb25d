"""Which of a recording's hosts, and of the services on each, are this API."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from functools import lru_cache
from operator import attrgetter
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from toolc.facts.model import Api
from toolc.traces.calls import Exchange
from toolc.traces.matching import Found
from toolc.traces.routes import base_of, host_of

_IN_MEMORY = 2**24
# A tuple pickles several times faster than a frozen dataclass.
_as_tuple = attrgetter(*(it.name for it in fields(Exchange)))


class Service(NamedTuple):
    host: str
    base: str | None
    """None where a call is this API's whatever its path."""


class _Named(NamedTuple):
    hosts: frozenset[str]
    bases: frozenset[str]


class Services:
    """Those that had calls with a path like this API's."""

    def __init__(self, api: Api) -> None:
        self._api, self._named = api, _named(api)
        self.calls: Counter[Service] = Counter()
        self._operations: dict[Service, set[str]] = defaultdict(set)

    def add(self, exchange: Exchange, found: Found) -> Service:
        # A package calls only its own API, wherever that is served.
        is_own = exchange.tool or not exchange.url
        service = Service(
            *(("", None) if is_own else (host_of(exchange.url), found.base))
        )
        self.calls[service] += 1
        self._operations[service].add(found.key)
        return service

    def is_named(self, service: Service) -> bool:
        """Whether it is this API, whatever else was called."""
        host, base = service
        is_host = not host or host in self._named.hosts
        return base is None or (is_host and base in self._named.bases)

    def own(self) -> list[Service]:
        """Those of the busiest host first."""
        by_host: dict[str, list[Service]] = defaultdict(list)
        hosts: Counter[str] = Counter()
        for service, count in self.calls.most_common():
            if service.base is not None:
                by_host[service.host].append(service)
                hosts[service.host] += count * bool(service.host)
        own = (*own_hosts(+hosts, self._api), "")
        return [
            Service("", None),
            *(it for h in own for it in self._own_of(by_host[h])),
        ]

    def _own_of(self, busiest: list[Service]) -> list[Service]:
        """Behind a gateway, `/billing/users/7` is not this API's `/users/7`."""
        named = [it for it in busiest if it.base in self._named.bases]
        # Under no base path at all there may be a site's pages, beside its API.
        if any(it.base or it is busiest[0] for it in named):
            return named
        # The same operations under several base paths are those of several tenants.
        return [
            it
            for it in busiest
            if it in named
            or self.calls[it] * 2 > self.calls[busiest[0]]
            or self._operations[it] <= self._operations[busiest[0]]
        ]


def of_own_services(
    matched: Iterable[tuple[Exchange, Found]],
    api: Api,
    set_aside: Callable[[Counter[Service]], None],
) -> Iterator[tuple[Exchange, Found]]:
    """One file's calls of this API. Those in doubt wait on disk until its end."""
    services, waiting = Services(api), 0
    with SpooledTemporaryFile(_IN_MEMORY) as spool:
        for exchange, found in matched:
            if services.is_named(service := services.add(exchange, found)):
                yield exchange, found
            else:
                pickle.dump((tuple(service), _as_tuple(exchange), tuple(found)), spool)
                waiting += 1
        own = set(services.own())
        spool.seek(0)
        for service, said, match in (pickle.load(spool) for _ in range(waiting)):
            if service in own:
                yield Exchange(*said), Found(*match)
    if others := Counter({it: n for it, n in services.calls.items() if it not in own}):
        set_aside(others)


def own_hosts(matched: Counter[str], api: Api) -> list[str]:
    """Of the hosts whose calls matched, those that are this API, the busiest first.

    A browser's recording holds other sites, and one of them may have the same path. Where
    no host is the spec's, as on a test server, a host with few of the calls is another site.
    """
    named = _named(api).hosts
    busiest = sorted(matched, key=lambda host: (-matched[host], host))
    if named.intersection(busiest):
        return [host for host in busiest if host in named or not host]
    return [host for host in busiest if matched[host] * 2 > matched[busiest[0]]]


# A folder may hold thousands of cassettes.
@lru_cache(maxsize=1)
def _named(api: Api) -> _Named:
    servers = {api.server, *api.other_servers}
    servers |= {op.server for op in api.operations.values() if op.server}
    hosts = frozenset(map(host_of, servers)) - {""}
    return _Named(hosts, frozenset(map(base_of, servers)))
