"""Prefect's API, without its services or a worker: a new run stays scheduled."""

from tests.live.harness import HERE, Server
from tests.live.prefect.seed import seed


class Prefect(Server):
    pypi = ("prefect==3.9.8",)
    base_path = "/api"
    spec_path = "/api/openapi.json"
    health_path = "/api/health"
    shares = (HERE / "pipelines.py",)

    def environment(self):
        return {"PREFECT_HOME": str(self.home), "PREFECT_API_URL": self.url}

    def commands(self):
        address = ["--host", "127.0.0.1", "--port", str(self.port)]
        quiet = ["--no-services", "--no-ui", "--analytics-off"]
        return [["prefect", "server", "start", *address, *quiet]]

    def seed(self):
        seed(self, self.size)
