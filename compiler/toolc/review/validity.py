"""Whether a spec is valid by the OpenAPI specification, as openapi-core checks it."""

import re
from collections.abc import Iterator
from textwrap import shorten
from typing import Any

import openapi_spec_validator as validators

from toolc.diagnostics import Diagnostic
from toolc.openapi.bundle import SHARED, Bundle
from toolc.openapi.keywords import is_pattern
from toolc.openapi.nodes import Node
from toolc.openapi.reading import Reading

_VALIDATORS = {
    "2": validators.OpenAPIV2SpecValidator,
    "3.1": validators.OpenAPIV31SpecValidator,
    "3.2": validators.OpenAPIV32SpecValidator,
    "3": validators.OpenAPIV30SpecValidator,
}
_LEADING_VALUE = re.compile(r"^[\[{].*[\]}](?= (is|does|has) )")
_DATA = re.compile(r"(?<!/properties)/(example|examples/[^/]+/value|x-[^/]*)/")
"""Where a `$ref` may be a field like any other."""
SKIPPED = "check-skipped"
"""The code of a note on what was not checked, which is not a finding."""


def violations(reading: Reading) -> Iterator[Diagnostic]:
    root = reading.root
    version = root.text("openapi") or root.text("swagger")
    validator = next(v for start, v in _VALIDATORS.items() if version.startswith(start))
    bundle = Bundle(
        reading.references, root, _without_file if version[0] == "2" else None
    )
    document = bundle.copy(root)
    document[SHARED] = bundle.shared
    yield from (f for f in bundle.faults if not _DATA.search(f.place.pointer))
    try:
        for error in validator(document).iter_errors():
            # It compiles patterns as Python's, which lack ECMA-262's `\p{L}`.
            if error.message.endswith("is not a 'regex'") and is_pattern(
                error.instance
            ):
                continue
            sentence = _LEADING_VALUE.sub("This", error.message.partition("\n")[0])
            message = shorten(sentence, 240)
            culprit = _culprit(error, document, bundle)
            yield Diagnostic(
                "invalid-spec",
                culprit.exact_place if culprit else root.place,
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


def _without_file(schema: dict[str, Any]) -> None:
    """Swagger 2.0 lets a response be a file, which the validator does not know."""
    if schema.get("type") == "file" and "in" not in schema:
        schema["type"] = "string"


def _culprit(error: Any, document: Any, bundle: Bundle) -> Node | None:
    """An error of structure has a path; one of meaning has at most its schema."""
    if error.instance is not document:
        return bundle.origin(error.schema) or bundle.origin(error.instance)
    node, value = None, document
    for key in error.absolute_path:
        parent = bundle.origin(value)
        key = key if isinstance(value, list) else str(key)
        value = value[key]
        node = parent and Node(value, parent.document, (*parent.path, key))
    return node
