"""An API of pets, and calls that a model might make to it."""

import json

from tests.support.packages import build_package
from tests.support.pets import PNG, operation
from tests.support.server import Answer
from tests.support.sketch import NAMED, NUMBER, TEXT, call, crud, document

_OPERATIONS = crud("/pets", key="pet_id") | {
    # Names that a framework has uses of its own for.
    "POST /pets": call(
        NAMED, body=dict.fromkeys(["name", "config", "run", "runtime", "title"], TEXT)
    ),
    "PATCH /pets/{pet_id}": call(
        NAMED, body={"name": TEXT, "weight": {"type": "number"}}
    ),
    "GET /pets/{pet_id}/photo": call() | operation("getPhoto", TEXT, "image/png"),
}
_NAMES = {
    "GET /pets/{pet_id}": "get_pet",
    "POST /pets": "create_pet",
    "PATCH /pets/{pet_id}": "update_pet",
    "DELETE /pets/{pet_id}": "delete_pet",
}


def build_kennel(folder):
    tools = {key: {"name": name, "visible": True} for key, name in _NAMES.items()}
    tools["getPhoto"] = {"name": "get_photo", "visible": False}
    spec = document(_OPERATIONS, pet_id=NUMBER)
    return build_package(spec, folder, config={"name": "kennel", "tools": tools})


class Kennel:
    def __init__(self, server):
        self.server, self.url = server, server.url
        self.pets = {1: "Rex", 2: "Tom", 3: "Kit"}
        server.on("GET /pets", lambda _: [self._row(id) for id in self.pets])
        server.on("* /pets/?", self._one)
        server.on("POST /pets", {"id": 9, "name": "Bo"})
        server.on(
            "GET /pets/1/photo", Answer(PNG, headers={"content-type": "image/png"})
        )

    @property
    def writes(self):
        sent = (it for it in self.server.requests if it.method != "GET")
        return [f"{it.method} {it.path}" for it in sent if it.path.startswith("/pets")]

    def swap_names(self):
        self.pets |= {1: "Tom", 2: "Rex"}

    def _row(self, id):
        return {"id": id, "name": self.pets[id]}

    def _one(self, request):
        if (id := int(request.path[-1])) not in self.pets:
            return Answer({"message": "No such pet."}, 404)
        row = self._row(id)
        if request.method == "DELETE":
            del self.pets[id]
        return row


def get(pet):
    return "kennel_get_pet", {"pet": pet}


def create(**more):
    return "kennel_create_pet", {"name": "Bo", "dry_run": False, **more}


def rename(pet):
    return "kennel_update_pet", {"pet": pet, "name": "Max", "dry_run": False}


def delete(pet, dry_run=False):
    return "kennel_delete_pet", {"pet": pet, "reason": "Adopted.", "dry_run": dry_run}


def indirectly(*calls):
    """Several make a batch."""
    given = [arguments for _, arguments in calls]
    text = json.dumps(given if calls[1:] else given[0])
    return "kennel_call_write_tool", {"tool": calls[0][0], "arguments": text}
