"""A user's project on an invented API: a spec to edit, a toolc.yaml, and builds."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

import pytest

from tests.support.packages import Package
from tests.support.scripted import choice, line, write_lines
from tests.support.sketch import NUMBER, TEXT, call, described, many, record, sketch
from tests.support.spec_files import ref
from toolc.build import Inputs, build
from toolc.cli.main import main
from toolc.review.snapshot import Snapshot

GET_ORDER, CREATE_ORDER = "GET /orders/{id}", "POST /orders"
DELETE_ORDER, GET_CARRIER = "DELETE /orders/{id}", "GET /carriers/{code}"
_SCHEMAS = {
    "Order": record(
        id=NUMBER, title=TEXT, state=choice("open", "sent"), via=TEXT, icon_url=TEXT
    ),
    "Carrier": record(code=TEXT, phone=TEXT),
}
_KEYS = {
    "id": described(NUMBER, "Of the order."),
    "code": described(TEXT, "Of the carrier."),
    "docKey": described(TEXT, "Which one."),
}
_OPERATIONS = {
    "GET /orders": call(
        many(ref("Order")),
        query={
            "state": described(choice("open", "sent", "lost"), "Only these."),
            "weight": described({"type": "integer", "maximum": 50}, "In kilograms."),
        },
        operationId="listOrders",
        summary="List the orders",
    ),
    CREATE_ORDER: call(
        ref("Order"),
        query={"tenant": described(TEXT, "Whose order it is.")},
        body={
            "title": described(TEXT, "What it is for."),
            "shelfRef": described(NUMBER, "Where it is kept."),
            "memo": described(TEXT, "For the driver."),
        },
        operationId="createOrder",
        summary="Create an order",
    ),
    GET_ORDER: call(ref("Order"), operationId="getOrder", summary="Get an order"),
    DELETE_ORDER: call(operationId="deleteOrder", summary="Delete an order"),
    GET_CARRIER: call(
        ref("Carrier"), operationId="getCarrier", summary="Get a carrier"
    ),
    "GET /bays": call(
        many(record(id=NUMBER, name=TEXT)), operationId="listBays", summary="List bays"
    ),
    "GET /manuals/{docKey}": call(operationId="getManual", summary="Get a manual"),
}


class Depot:
    """Change `spec` and `config`, and build again."""

    def __init__(self, folder):
        self.folder, self.config = folder, None
        self.spec_file = folder / "sketch.json"
        self.out = folder / "generated"
        self.package = self.out / "depot_tools"
        sketch(folder, _OPERATIONS, **_KEYS)
        self.spec = json.loads(self.spec_file.read_text())
        self.spec["info"]["title"] = "Depot"
        self.spec["components"] = {"schemas": json.loads(json.dumps(_SCHEMAS))}
        self.spec["servers"] = [{"url": "https://depot.test"}]

    def operation(self, key):
        method, path = key.split()
        return self.spec["paths"][path][method.lower()]

    def parameter(self, key, name):
        return next(p for p in self.operation(key)["parameters"] if p["name"] == name)

    def fields(self, schema):
        return self.spec["components"]["schemas"][schema]["properties"]

    def traces(self):
        """Scripted: an order is read, and then its carrier."""
        lines = []
        for n in range(1, 7):
            order = {"id": 7000 + n, "title": f"Crate {n}", "via": f"carrier-{n}x"}
            lines += [
                line(f"GET /orders/{order['id']}", order, episode=n),
                line(f"GET /carriers/{order['via']}", {"phone": f"{n}"}, episode=n),
            ]
            lines += [line("GET /bays", [], episode=n)] * (n < 3)
            lines += [line(f"DELETE /orders/{order['id']}", episode=n)] * (n > 2)
        return write_lines(self.folder / "calls.jsonl", lines)

    def save(self):
        self.spec_file.write_text(json.dumps(self.spec, indent=1))
        if self.config is not None:
            (self.folder / "toolc.yaml").write_text(self.config)
        return self.spec_file

    def build(self, **inputs):
        return Package(build(Inputs(str(self.save()), out=self.out, **inputs)))

    def snapshot(self, **inputs):
        """Of a build that is not written."""
        return Snapshot.of_files(self.build(check=True, **inputs).built.files)

    def run_build(self, *options):
        return run("build", self.save(), "--out", self.out, *options)

    def files(self):
        return files_in(self.package)


def files_in(folder):
    found = (p for p in folder.rglob("*") if p.is_file() and p.suffix != ".pyc")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def warnings(package):
    return [(w.code, w.place.line, w.next_step) for w in package.built.warnings]


@dataclass
class Run:
    code: int
    out: str
    err: str


def run(*arguments):
    """The command line, in this process."""
    out, err = (
        io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True),
        io.StringIO(),
    )
    with (
        patch("sys.argv", ["toolc", *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return Run(ended.value.code, out.buffer.getvalue().decode(), err.getvalue())
