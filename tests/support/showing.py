"""Renders replies without a server."""

import asyncio

from toolc.runtime.response import Response
from toolc.runtime.results.reader import Form
from toolc.runtime.results.render import render
from toolc.runtime.results.shapes import ANY, Reply


def rendered(reply, *, names=None, notes=None, **form):
    """`names` holds the name of each id that can be resolved."""

    async def resolve(lookup, ids):
        return {it: names[it] for it in ids if it in (names or {})}

    return asyncio.run(render(reply, Form(**form), resolve, notes or {}))


def shown(data, shape=ANY, **options):
    """The result for a body, or for a Response."""
    response = data if isinstance(data, Response) else Response(data)
    return rendered(Reply(shape.many(response)), **options)
