"""The small API that the runtime's benchmarks call."""

from tests.support.packages import build_package

_NOTE = {
    "type": "object",
    "properties": {"id": {"type": "integer"}, "title": {"type": "string"}},
}
_CONTENT = {"content": {"application/json": {"schema": _NOTE}}}
_ID = {"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}
_RESPONSES = {"responses": {"200": {"description": "A note", **_CONTENT}}}
SPEC = {
    "openapi": "3.0.3",
    "info": {"title": "Notes", "version": "1"},
    "security": [{"key": []}],
    "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    "paths": {
        "/notes": {
            "post": {"operationId": "createNote", "requestBody": _CONTENT, **_RESPONSES}
        },
        "/notes/{id}": {
            "get": {"operationId": "getNote", "parameters": [_ID], **_RESPONSES}
        },
    },
}


def build_notes(folder):
    return build_package(SPEC, folder, name="notes")
