"""Values that change what a request does: those that delete, and the API's own preview."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..errors import ToolError
from ..http.request import Request
from ..results.cleaning import clean
from ..secrets import mask
from ..steps.sender import Sender
from ..values import Pending, named_leaves, pending_in, put, to_text
from .model import ANY_VALUE, LEFT_OUT
from .updates import as_sent

PREVIEWED = "previewed: the API's own switch was on, so it changed nothing."


def deleting(request: Request) -> Iterator[tuple[str, Any]]:
    """The fields whose values make it delete, or may, as they are not known yet."""
    deletes = request.endpoint.deletes
    if not deletes:
        return
    for name, value in named_leaves(request.values[1:]):
        known = (*deletes.get(name, ()), *deletes.get("*", ()))
        spellings = {to_text(it).casefold() for it in known if it is not LEFT_OUT}
        if known and (
            isinstance(value, Pending) or to_text(value).casefold() in spellings
        ):
            yield name, value
    given = {
        name: it for name, it in _fields(request.values[1:]) if it not in (None, [])
    }
    for name, known in deletes.items():
        if (ANY_VALUE if name in given else LEFT_OUT) in known:
            yield name, given.get(name)


def _fields(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        yield from value.items()
        value = list(value.values())
    for child in value if isinstance(value, list) else ():
        yield from _fields(child)


def for_real(request: Request, sender: Sender) -> Request:
    """With the API's own preview off, unless the tool's code turns it on."""
    switch = request.endpoint.preview
    if switch is None:
        return request
    given = request.at(switch.slot)
    if given == switch.on and not sender.rehearsing:
        sender.notes["outcome"] = PREVIEWED
    elif sender.notes.get("outcome") == PREVIEWED:
        del sender.notes["outcome"]
    if given is None and switch.off is not None:
        return _switched(request, switch.slot, switch.off)
    return request


async def previewed(requests: list[Request], sender: Sender) -> Any:
    """The API's own account of the first write. Later ones would need its effect."""
    switch = requests[0].endpoint.preview if requests else None
    if not (switch and switch.safe) or pending_in(requests[0].values):
        return None
    request = _switched(as_sent(requests[0]), switch.slot, switch.on)
    try:
        response = await sender.transport.send(request, sender.call, lookup=True)
    except ToolError as error:
        return mask(error.as_data(), sender.call.secrets)
    data = None if isinstance(response.data, bytes) else response.data
    return mask(clean(data), sender.call.secrets) or {"status": response.status}


def _switched(request: Request, slot: str, value: Any) -> Request:
    location, _, path = slot.partition(".")
    held = put(getattr(request, location), path, lambda _: value, add=True)
    return replace(request, **{location: held})
