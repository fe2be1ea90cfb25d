"""Whether a call can go without its body, though the body has required fields."""

from toolc.facts.model import Operation
from toolc.openapi.model import per_operation
from toolc.words import is_plural, split


@per_operation
def can_omit_body(op: Operation) -> bool:
    body = op.body
    if body is None or body.required or not body.schema.required:
        return False
    if op.method == "PATCH" or (op.method == "PUT" and op.path.endswith("}")):
        return False
    deletes_item = op.method == "DELETE" and op.path.rstrip("/").endswith("}")
    return body.optional or deletes_item or _acts_on_item(op)


def _acts_on_item(op: Operation) -> bool:
    """Many specs mark no body as required, and nothing is created from no body."""
    start, found, action = op.path.rstrip("/").rpartition("}")
    words = split(action)
    return (
        op.method == "POST"
        and bool(start and found and words)
        and not is_plural(words[-1])
    )
