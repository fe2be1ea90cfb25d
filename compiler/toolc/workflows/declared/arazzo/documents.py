"""Finds workflows: those of a document, and the one that another names."""

import re
from collections.abc import Sequence

from toolc.diagnostics import refuse
from toolc.frozen import replace
from toolc.openapi.nodes import Node
from toolc.openapi.reading import Reading
from toolc.openapi.references import Fault
from toolc.workflows.declared.arazzo.nodes import (
    checked,
    placed,
    root_of,
    unsupported,
)
from toolc.workflows.declared.arazzo.requests import (
    source_named,
)
from toolc.workflows.declared.references import unknown

_VERSION = re.compile(r"1\.[01](\.\d+(-.+)?)?")


def workflows_of(root: Node) -> list[Node]:
    if not _VERSION.fullmatch(root.text("arazzo")):
        raise refuse(
            "not-arazzo",
            root.at("arazzo").place,
            "This is not an Arazzo 1.0 or 1.1 document.",
            "Give --arazzo a file that starts with `arazzo: 1.0.1` or `arazzo: 1.1.0`.",
        )
    if not (listed := root.at("workflows").elements()):
        message = "The document lists no workflows."
        raise refuse("not-arazzo", root.place, message, "List them under `workflows`.")
    return listed


def called_workflow(node: Node, reading: Reading, running: Sequence[Node]) -> Node:
    name, root = str(node.value), root_of(node)
    if name.startswith("$sourceDescriptions."):
        source, _, name = name.partition(".")[2].partition(".")
        name, root = name.removeprefix("workflows."), _document(node, source, reading)
    found = {it.text("workflowId"): it for it in root.at("workflows").elements()}
    with placed(node):
        if name not in found:
            raise unknown("workflow", name, "The document", found)
    if any(found[name].value is it.value for it in running):
        what = "a workflow that calls itself"
        raise unsupported(node, "recursion", what, "Write its steps out.")
    return checked(found[name], "workflow")


def _document(node: Node, name: str, reading: Reading) -> Node:
    url = source_named(node, name).text("url")
    try:
        # The rules for $ref hold: only local files, in this document's folder.
        return reading.references.target(replace(node, value={"$ref": url}))
    except Fault:
        what = f"a call into {name!r}, which is not a file in this document's folder"
        next_step = "Save it there, and make its `url` a relative path."
        raise unsupported(node, "remote-source", what, next_step) from None
