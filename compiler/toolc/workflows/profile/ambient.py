"""Values and calls that go with any task, and so tell nothing about the one at hand."""

from toolc.spec.model import Operation, Parameter, Slot, per_operation
from toolc.spec.resources import parameter_noun
from toolc.spec.routes import route
from toolc.words import snake, split, word_set

_TENANCIES = word_set("company organization realm tenant workspace")
_CLOCKS = word_set("after since timestamp ts")
_PRESENTATION = word_set(
    """embed expand fields include includes opt_fields order_by ordering orderby populate
    select sort sort_by"""
)
_SIGN_INS = word_set("authenticate login logout refresh_token sign_in signin token")


def is_tenancy(operation: Operation, slot: Slot) -> bool:
    """Whether it only says whose data the client works on."""
    return parameter_noun(operation, slot) in _TENANCIES


def is_clock(slot: Slot) -> bool:
    """Whether it is how a client asks what is new."""
    words = split(slot.name or "")
    return slot.location == "query" and not _CLOCKS.isdisjoint(words[:1] + words[-1:])


def shapes_reply(parameter: Parameter) -> bool:
    """Each operation has its own values for these, however alike two happen to be."""
    name = snake(parameter.name.partition("[")[0])
    return parameter.location == "query" and name in _PRESENTATION


@per_operation
def is_sign_in(operation: Operation) -> bool:
    way = route(operation.method, operation.path)
    names = [*(thing.words for thing in way.things), *filter(None, [way.deed])]
    if names[-1:] == [("refresh",)]:
        names.pop()
    path = (slot for slot in operation.inputs if slot.location == "path")
    return (
        operation.effect == "write"
        and operation.method == "POST"
        and any("_".join(name) in _SIGN_INS for name in names[-1:])
        and all(is_tenancy(operation, slot) for slot in path)
    )
