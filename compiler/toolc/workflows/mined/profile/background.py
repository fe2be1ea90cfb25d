"""Values and calls that go with any task, and so tell nothing about the one at hand."""

from toolc.facts.model import Operation
from toolc.facts.paths import route
from toolc.facts.resources import parameter_noun
from toolc.openapi.model import Parameter, Slot, per_operation
from toolc.words import is_plural, singular, snake, split, word_set

_TENANCIES = word_set("company organization realm tenant workspace")
_CLOCKS = word_set("after since timestamp ts")
_PRESENTATION = word_set(
    """embed expand fields include includes opt_fields order_by ordering orderby populate
    select sort sort_by"""
)
_SIGN_INS = word_set("authenticate login logout refresh_token sign_in signin token")
_CALLERS = word_set(
    "account identity me myself profile self session user userinfo whoami"
)


@per_operation
def tenancies(operation: Operation) -> frozenset[str]:
    """What it takes only to say whose item is meant. In a CRM, a company is the item."""
    nouns = {
        slot: parameter_noun(operation, slot) or ""
        for slot, parameter in operation.inputs.items()
        if parameter.required and slot.location != "body"
    }
    items = (it for slot, it in nouns.items() if slot.location == "path")
    is_about_an_item = not _TENANCIES.issuperset(items)
    return _TENANCIES.intersection(nouns.values() if is_about_an_item else ())


def is_about_caller(read: Operation) -> bool:
    return not _CALLERS.isdisjoint(split(read.path)[-2:])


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
    way = route(operation)
    names = [*(thing.words for thing in way.things), *filter(None, [way.deed])]
    if names[-1:] == [("refresh",)]:
        names.pop()
    # What `/cards/token` gives stands for a card, and not for the caller.
    holder = names[-2][-1] if names[1:] else ""
    is_thing = is_plural(holder) and singular(holder) not in _CALLERS | _TENANCIES
    if is_thing and names[-1] == ("token",):
        return False
    path = (slot for slot in operation.inputs if slot.location == "path")
    return (
        operation.effect == "write"
        and operation.method == "POST"
        and any("_".join(name) in _SIGN_INS for name in names[-1:])
        and all(parameter_noun(operation, slot) in _TENANCIES for slot in path)
    )
