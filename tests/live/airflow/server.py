"""Airflow's API server. No scheduler runs, so a run that is triggered stays queued."""

import json

from tests.live.airflow import seed
from tests.live.harness import HERE, Server

LOGIN = {"username": "admin", "password": "invented-password"}


class Airflow(Server):
    pypi = ("apache-airflow==3.3.2",)
    health_path = "/api/v2/version"
    shares = (HERE / "pipelines.py",)

    def environment(self):
        return {
            "AIRFLOW_HOME": str(self.home),
            # The file would hold the paths of the folder that was seeded.
            "AIRFLOW_CONFIG": str(self.home / f"{self.port}.cfg"),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            "AIRFLOW__CORE__FERNET_KEY": "",
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
            "AIRFLOW__API__BASE_URL": self.origin,
            "AIRFLOW__API_AUTH__JWT_SECRET": "invented-" * 8,
        }

    def prepare(self):
        passwords = self.home / "simple_auth_manager_passwords.json.generated"
        passwords.write_text(json.dumps({LOGIN["username"]: LOGIN["password"]}))
        seed.write_dags(self.home / "dags")
        self.run("airflow", "db", "migrate")
        self.run("airflow", "dags", "reserialize")

    def commands(self):
        address = ["--host", "127.0.0.1", "--port", str(self.port)]
        return [["airflow", "api-server", "--apps", "core", *address]]

    def sign_in(self):
        token = self.api("POST", "/auth/token", LOGIN)["access_token"]
        self.credentials = {"HTTPBearer": token}
        self.http.headers["Authorization"] = f"Bearer {token}"

    def seed(self):
        seed.settings(self)
        seed.history(self.home, self.size)
