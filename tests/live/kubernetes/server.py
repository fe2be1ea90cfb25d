"""Kubernetes' API server on etcd. There is no node or controller, so nothing runs."""

import ssl

import httpx2

from tests.live.harness import Server, free_port
from tests.live.kubernetes.seed import seed

ADMIN, AGENT = "invented-admin-token", "invented-agent-token"


class Kubernetes(Server):
    conda = ("kubernetes-server=1.34.3", "etcd=3.4.16")
    spec_path = "/openapi/v2"
    health_path = "/readyz"

    def __init__(self, home, size):
        super().__init__(home, size)
        self.origin = f"https://127.0.0.1:{self.port}"
        self.certificate = home / "tls.crt"

    def prepare(self):
        self.run(
            *["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes"],
            *["-days", "3650", "-keyout", "tls.key", "-out", "tls.crt"],
            *["-subj", "/CN=loopback", "-addext", "subjectAltName=IP:127.0.0.1"],
        )
        users = f"{ADMIN},admin,1,system:masters\n{AGENT},agent,2\n"
        (self.home / "tokens.csv").write_text(users)

    def commands(self):
        self.http = httpx2.Client(
            verify=ssl.create_default_context(cafile=self.certificate),
            headers={"Authorization": f"Bearer {ADMIN}"},
            trust_env=False,
            timeout=120,
        )
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        etcd = {
            "data-dir": "etcd",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
        }
        api = {
            "etcd-servers": clients,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self.port,
            "endpoint-reconciler-type": "none",
            "tls-cert-file": "tls.crt",
            "tls-private-key-file": "tls.key",
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": "https://example.invalid",
            "service-account-key-file": "tls.key",
            "service-account-signing-key-file": "tls.key",
            "service-cluster-ip-range": "192.0.2.0/24",
            "disable-admission-plugins": "ServiceAccount",
        }
        return [
            [program, *(f"--{key}={value}" for key, value in options.items())]
            for program, options in (("etcd", etcd), ("kube-apiserver", api))
        ]

    def sign_in(self):
        self.credentials = {"BearerToken": f"Bearer {AGENT}"}

    def seed(self):
        seed(self, self.size)
