"""The fact `write` of a whole tool, which may make several writes."""

from toolc.design.model import Draft
from toolc.facts.model import Api, Fact
from toolc.facts.overrides import stated
from toolc.runtime.endpoint import WriteKind


def write_of(api: Api, draft: Draft) -> Fact[WriteKind | None]:
    if draft.origin == "operation" or draft.effect == "read":
        return draft.anchor.facts.write
    steps, said = draft.workflow.steps, draft.config.write
    calls = (api.operations[step.operation] for step in steps)
    adding = sorted(
        (op for op in calls if op.write == "adds"),
        key=lambda op: not op.facts.write.sure,
    )
    if said == "adds":
        return stated(said, draft.entries, "write")
    if adding:
        fact = adding[0].facts.write
        reason = f"It calls {adding[0].key}. {fact.reason}"
        return Fact("adds", fact.source, reason, fact.sure)
    if said and stated(said, draft.entries, "write").source == "config":
        return stated(said, draft.entries, "write")
    if any(step.pick for step in steps):
        return Fact.guessed("adds", "It may pick another row each time.")
    return Fact.of_spec("sets", "Each of its writes sets a state.")
