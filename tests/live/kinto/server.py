"""Kinto, a store of JSON records: Swagger 2.0, and a `Next-Page` header."""

import base64
import random

from tests.live.harness import Server

LOGIN = ("admin", "invented-password")
SETTINGS = """[server:main]
use = egg:waitress#main
host = 127.0.0.1
port = %(http_port)s

[app:main]
use = egg:kinto
kinto.storage_backend = kinto.core.storage.memory
kinto.cache_backend = kinto.core.cache.memory
kinto.permission_backend = kinto.core.permission.memory
kinto.includes = kinto.plugins.accounts kinto.plugins.history
kinto.userid_hmac_secret = invented
kinto.paginate_by = 25
kinto.account_create_principals = system.Everyone
kinto.account_write_principals = account:admin
kinto.bucket_create_principals = account:admin
multiauth.policies = account
multiauth.policy.account.use = kinto.plugins.accounts.AccountsPolicy
"""
THINGS = ("mug", "bowl", "vase", "plate", "teapot", "jug")
GLAZES = ("celadon", "tenmoku", "shino", "ash", "cobalt")


class Kinto(Server):
    pypi = ("kinto==26.5.0",)
    base_path = "/v1"
    spec_path = "/v1/__api__"
    health_path = "/v1/"
    seeds_each_run = True

    def prepare(self):
        (self.home / "kinto.ini").write_text(SETTINGS)

    def commands(self):
        return [["kinto", "start", "--ini", "kinto.ini", "--port", str(self.port)]]

    def sign_in(self):
        self.api("PUT", f"/accounts/{LOGIN[0]}", {"data": {"password": LOGIN[1]}})
        self.http.auth = LOGIN
        # Its spec names no scheme, so the credential is the whole header.
        login = base64.b64encode(":".join(LOGIN).encode()).decode()
        self.credentials = {"token": f"Basic {login}"}

    def seed(self):
        requests = [
            {"method": "PUT", "path": f"/buckets/{path}", "body": {"data": data}}
            for path, data in objects(self.size)
        ]
        for start in range(0, len(requests), 25):
            batch = self.api("POST", "/batch", {"requests": requests[start:][:25]})
            assert {it["status"] for it in batch["responses"]} == {201}, batch


def objects(size):
    rng = random.Random(1)
    yield "shop", {"title": "The pottery's shop"}
    yield "blog", {"title": "The pottery's blog"}
    yield "shop/groups/editors", {"members": ["account:mira", "account:tomas"]}
    yield "shop/groups/packers", {"members": ["account:priya"]}
    for path in ("shop/collections/products", "shop/collections/orders"):
        yield path, {}
    yield "blog/collections/drafts", {}
    products = [f"{glaze}-{thing}" for glaze in GLAZES for thing in THINGS]
    for key in products:
        product = {"name": key.replace("-", " "), "price": rng.randint(8, 90)}
        yield f"shop/collections/products/records/{key}", product | {"stock": 5}
    for number in range(1, size + 1):
        order = {
            "product": rng.choice(products),
            "quantity": rng.randint(1, 6),
            "status": rng.choice(["open", "shipped", "shipped", "returned"]),
            "customer": f"customer{rng.randint(1, 40)}@example.invalid",
        }
        yield f"shop/collections/orders/records/order-{number}", order
