"""Fields of a body that name another thing by a record, as `"yard": {"id": 7}`."""

from toolc.openapi.model import Parameter
from toolc.openapi.schema import Schema
from toolc.runtime.tools.references import locates


def referred_id(parameter: Parameter) -> Schema | None:
    """The schema of the id, if that is all that the record, or each of a list, needs."""
    record = parameter.schema.items or parameter.schema
    if parameter.location != "body" or "id" not in record.properties:
        return None
    fields = {name: it for name, it in record.properties.items() if not it.read_only}
    id_schema = fields.pop("id", None)
    says_more = any(
        name in record.required
        or not locates(name)
        or len(field.enum or ()) > 1
        or field.is_record
        for name, field in fields.items()
    )
    return None if says_more or record.additional else id_schema
