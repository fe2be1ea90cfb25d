"""Which of a recording's hosts are this API."""

from collections import Counter
from urllib.parse import urlsplit

from toolc.facts.model import Api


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
