"""The objects of an Arazzo document, and the faults that skip one of its workflows."""

from collections.abc import Iterator
from contextlib import contextmanager

from toolc.diagnostics import Diagnostic, suggest
from toolc.frozen import replace
from toolc.openapi.nodes import Node
from toolc.openapi.references import Fault
from toolc.words import word_set
from toolc.workflows.declared.expressions import Mistake
from toolc.workflows.declared.references import unknown

_KEYS = {
    "workflow": word_set(
        """workflowId summary description inputs dependsOn steps successActions
        failureActions outputs parameters"""
    ),
    "step": word_set(
        """stepId description operationId operationPath channelPath workflowId parameters
        requestBody successCriteria onSuccess onFailure outputs timeout correlationId
        action dependsOn"""
    ),
    "parameter": word_set("name in value reference"),
    "request body": word_set("contentType payload replacements"),
    "replacement": word_set("target targetSelectorType value"),
    "criterion": word_set("context condition type"),
    "action": word_set(
        """name type workflowId stepId retryAfter retryLimit criteria parameters
        reference value"""
    ),
}


@contextmanager
def placed(node: Node) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        raise Fault(mistake.at(node.place)) from None


def invalid(node: Node, message: str, next_step: str) -> Fault:
    return Fault(Diagnostic("arazzo-invalid", node.place, message, next_step))


def unsupported(node: Node, feature: str, what: str, next_step: str) -> Fault:
    message = f"toolc cannot compile {what}."
    return Fault(Diagnostic(f"arazzo-{feature}", node.place, message, next_step))


def checked(node: Node, kind: str) -> Node:
    """Refuses unknown keys: a misspelt `successCriteria` would drop a guard."""
    if not isinstance(node.value, dict):
        raise invalid(
            node, f"This {kind} is not a mapping.", "Write it as `key: value`."
        )
    for key, child in node.entries():
        if key not in _KEYS[kind] and not key.startswith("x-"):
            next_step = suggest(key, sorted(_KEYS[kind]), "Remove it.")
            raise invalid(child, f"An Arazzo {kind} has no key {key!r}.", next_step)
    return node


def members(holder: Node, key: str, kind: str) -> list[Node]:
    """The objects in a list, with references to components followed."""
    node = holder.at(key)
    if not isinstance(node.value, list | None):
        raise invalid(node, f"`{key}` is not a list.", "Start each entry with `- `.")
    return [checked(_reused(checked(it, kind)), kind) for it in node.elements()]


def named(holder: Node, key: str) -> list[tuple[str, Node]]:
    node = holder.at(key)
    if not isinstance(node.value, dict | None):
        raise invalid(node, f"`{key}` is not a mapping.", "Write it as `name: value`.")
    return node.entries()


def required_text(node: Node, key: str) -> str:
    if not node.text(key).strip():
        raise invalid(node, f"`{key}` is missing.", "Add it.")
    return node.text(key).strip()


def root_of(node: Node) -> Node:
    return Node(node.document.data, node.document)


def _reused(node: Node) -> Node:
    if not (reference := node.text("reference")):
        return node
    section, _, name = reference.removeprefix("$components.").partition(".")
    components = root_of(node).at("components").at(section)
    with placed(node):
        if name not in components.mapping:
            raise unknown(
                "component", name, f"components.{section}", components.mapping
            )
    override = {"value": node.get("value")} if "value" in node.mapping else {}
    return replace(node, value=components.at(name).mapping | override)
