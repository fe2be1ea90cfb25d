"""pygeoapi, an OGC API: GeoJSON, links in the body, and a spec made from its data."""

import json

from tests.live.harness import Server
from tests.live.pygeoapi import seed


class Pygeoapi(Server):
    pypi = ("pygeoapi==0.21.0",)
    spec_path = "/openapi?f=json"
    health_path = "/?f=json"
    seeds_each_run = True

    def environment(self):
        return {
            "PYGEOAPI_CONFIG": "config.json",
            "PYGEOAPI_OPENAPI": "openapi.json",
            "FLASK_APP": "pygeoapi.flask_app:APP",
        }

    def prepare(self):
        seed.write(self.home, self.size)

    def commands(self):
        # The config and the spec that is made from it both hold the port.
        config = seed.config(self.origin, self.port)
        (self.home / "config.json").write_text(json.dumps(config))
        output = ["--format", "json", "--output-file", "openapi.json"]
        self.run("pygeoapi", "openapi", "generate", "config.json", *output)
        return [["flask", "run", "--host", "127.0.0.1", "--port", str(self.port)]]
