"""Whether a write of a chain runs once, or once for each entry of the caller's list."""

from collections.abc import Callable

from toolc.facts.kinds import PARTS, is_a
from toolc.facts.model import Operation
from toolc.facts.resources import noun
from toolc.facts.routes import route
from toolc.workflows.mined.graph import Link
from toolc.workflows.mined.profile.cooccurrences import Sighting
from toolc.workflows.mined.repeats import entry_fields

_SELDOM = 0.05


def varies_in_number(link: Link, several: Callable[[Sighting], bool]) -> bool:
    return link.count(several) > _SELDOM * link.together


def takes_entries(link: Link) -> bool:
    """Whether the target adds a part, of the caller's own, to what the source made."""
    bound = {target.slot for target in link.bindings}
    fields = entry_fields(link.target, bound)
    names = {field.name for field in fields if field.slot.name}
    # A password is no field of an entry, and one for all entries would not do.
    left_out = (
        slot
        for slot, parameter in link.target.inputs.items()
        if slot.location in ("path", "body")
        and slot not in bound
        and parameter not in fields
        and (parameter.required or link.profile.usage[link.target].slots[slot])
    )
    return (
        link.source.effect == "write"
        and link.reads_reply
        and link.target.method in ("POST", "PUT")
        and len(fields) == len(names)
        and any(field.slot.location != "query" for field in fields)
        and not any(target.inner or target.separator for target in link.bindings)
        and not any(left_out)
    )


def repeats(link: Link, onward: list[Link]) -> bool:
    if not (takes_entries(link) and all(_follows_all(link, it) for it in onward)):
        return False
    # That every invoice so far was issued with one line does not mean the next will be.
    is_sealed_part = bool(onward) and adds_a_part(link.target)
    return is_sealed_part or varies_in_number(link, lambda seen: seen.several)


def _follows_all(lead: Link, onward: Link) -> bool:
    """Whether what comes after the entries needs their holder, and no one of them."""
    shared = {target.slot for target in lead.bindings}
    return all(source.slot in shared for source in onward.bindings.values())


def adds_a_part(write: Operation) -> bool:
    way = route(write.method, write.path)
    return way.is_collection and not way.deed and is_a(noun(write), PARTS)
