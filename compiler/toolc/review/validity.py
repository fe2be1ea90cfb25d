"""Whether a spec is valid by the OpenAPI specification, as openapi-core checks it."""

import re
from collections.abc import Iterator
from textwrap import shorten
from typing import Any

import openapi_spec_validator as validators
from jsonschema.exceptions import best_match

from toolc.diagnostics import Diagnostic
from toolc.spec.bundle import SHARED, Bundle
from toolc.spec.nodes import Node
from toolc.spec.reading import Reading

_VALIDATORS = {
    "2": validators.OpenAPIV2SpecValidator,
    "3.1": validators.OpenAPIV31SpecValidator,
    "3.2": validators.OpenAPIV32SpecValidator,
    "3": validators.OpenAPIV30SpecValidator,
}
_LEADING_VALUE = re.compile(r"^[\[{].*[\]}](?= (is|does|has) )", re.DOTALL)
SKIPPED = "check-skipped"
"""The code of a note on what was not checked, which is not a finding."""


def violations(reading: Reading) -> Iterator[Diagnostic]:
    root = reading.root
    version = root.text("openapi") or root.text("swagger")
    validator = next(v for start, v in _VALIDATORS.items() if version.startswith(start))
    bundle = Bundle(reading.references, root)
    document = bundle.copy(root)
    yield from bundle.faults
    try:
        for error in validator({**document, SHARED: bundle.shared}).iter_errors():
            cause = best_match([error])
            message = shorten(_LEADING_VALUE.sub("This", cause.message), 240)
            yield Diagnostic(
                "invalid-spec",
                (_culprit(cause, document, bundle) or root).exact_place,
                f"{message.rstrip('.')}.",
                "Correct it in the spec, or in an overlay. A build may work regardless.",
            )
    # Past the structure, the validator assumes that the document is sound.
    except Exception as error:  # noqa: BLE001
        yield Diagnostic(
            SKIPPED,
            root.place,
            f"The validator stopped early ({type(error).__name__}).",
            "Mend the findings so far, then check again.",
        )


def _culprit(error: Any, document: Any, bundle: Bundle) -> Node | None:
    """An error of structure has a path; one of meaning has at most its schema."""
    if schema := bundle.origin(error.schema):
        return schema
    if instance := bundle.origin(error.instance):
        return instance
    node, value = None, document
    for key in error.absolute_path:
        parent = bundle.origin(value)
        try:
            value = value[key]
        except (LookupError, TypeError):
            return None
        node = parent and Node(value, parent.document, (*parent.path, key))
    return node
