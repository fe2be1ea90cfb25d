"""A small API, for the tests of serving and of evals."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.packages import build_package
from tests.support.server import Answer

TOKEN = "TOOLC_SHOP_MCP_TOKEN"
PNG = b"\x89PNG\r\n\x1a\n\x00\xff"
TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
PET = {"type": "object", "properties": {"id": NUMBER, "name": TEXT}}
NEW_PET = {
    "type": "object",
    "properties": {"name": TEXT, "breed_id": NUMBER},
    "required": ["name"],
}


def operation(name, reply, media_type="application/json", **more):
    content = {media_type: {"schema": reply}}
    answer = {"200": {"description": "Done.", "content": content}}
    return {"operationId": name, "responses": answer, **more}


def item(**methods):
    pet_id = {"name": "pet_id", "in": "path", "required": True, "schema": NUMBER}
    return {"parameters": [pet_id], **methods}


BODY = {"required": True, "content": {"application/json": {"schema": NEW_PET}}}
ROWS = {"type": "array", "items": PET}
SPEC = {
    "openapi": "3.1.0",
    "info": {"title": "Pets", "version": "1"},
    "servers": [{"url": "http://127.0.0.1:9/v1"}],
    "paths": {
        "/breeds": {"get": operation("listBreeds", ROWS)},
        "/pets": {"post": operation("createPet", PET, requestBody=BODY)},
        "/pets/{pet_id}": item(
            get=operation("getPet", PET), delete=operation("deletePet", PET)
        ),
        "/pets/{pet_id}/photo": item(get=operation("getPetPhoto", TEXT, "image/png")),
        "/pets/{pet_id}/visits": item(get=operation("listPetVisits", ROWS)),
    },
}
CONFIG = {
    "name": "shop",
    "tools": {
        "getPet": {"name": "get_pet", "visible": True},
        "createPet": {"name": "create_pet", "visible": True},
        "deletePet": {"name": "delete_pet", "visible": True},
        "getPetPhoto": {"name": "get_pet_photo", "visible": False},
    },
    "workflows": {
        "get_pet_context": {
            "steps": {
                "pet": {"call": "getPet", "args": {"pet_id": "$inputs.pet_id"}},
                "visits": {
                    "call": "listPetVisits",
                    "args": {"pet_id": "$inputs.pet_id"},
                },
            }
        }
    },
}


def build_pets(folder):
    return build_package(SPEC, folder, config=CONFIG)


def stock(server):
    """Pets 1 to 9 exist, and each is called Rex."""
    server.on("* /pets/?", lambda request: {"id": int(request.path[-1]), "name": "Rex"})
    server.on("GET /pets/1/photo", Answer(PNG, headers={"content-type": "image/png"}))
    server.on("POST /pets", {"id": 2, "name": "Tom"})
    return server


@contextmanager
def serving(package, *options, **environment):
    """Runs `serve --http` on a free loopback port, and gives its client config."""
    command = [sys.executable, "-m", package.path.name, "serve", "--http", "0"]
    with subprocess.Popen(
        [*command, *options],
        cwd=package.path.parent,
        env=os.environ | environment,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            told = {}
            needs_token = not (os.environ | environment).get(TOKEN, "").strip()
            needs_token &= "--oauth-issuer" not in options
            while "mcpServers" not in told or (needs_token and "file" not in told):
                told |= json.loads(process.stderr.readline())
            config = told["mcpServers"]["shop"]
            if needs_token:
                token = Path(told["file"]).read_text()
                config["headers"]["Authorization"] = f"Bearer {token}"
            yield config
        finally:
            process.terminate()


def client_config(printed):
    lines = map(json.loads, printed.splitlines())
    return next(line for line in lines if "mcpServers" in line)["mcpServers"]["shop"]
