"""Card numbers, recovery phrases and a bare `key`, and what only looks like them."""

import json

import pytest

from tests.support.designed import designed
from tests.support.server import Answer
from tests.support.sketch import NUMBER, TEXT, call, many, record
from toolc.runtime.secrets import MASK, mask

CARD, NO_CARD, KEY = "4242424242424242", "4242424242424241", "x9Kq2LmN8pQr5TzAy7Wc"
UUID = "6f1e2d3c-4b5a-4968-8776-a5b4c3d2e1f0"
PHRASE = "oak river seven lamp orbit salad tiger cabin melody frost anchor violin"

# fmt: off
SECRETS = [
    ({"cardNumber": CARD}, CARD),
    ({"pan": int(CARD)}, CARD),
    ({"cc_num": "4242 4242 4242 4242"}, "4242"),
    ({"card_numbers": [CARD]}, CARD),
    ({"credit_card": {"number": "378282246310005"}}, "37828"),
    ({"number": CARD, "exp_month": 4}, CARD),
    ({"note": "4242-4242-4242-4242"}, "4242"),
    ({"note": "Try 3782 822463 10005 12/29"}, "3782"),
    ({"note": f"My card is {CARD}."}, CARD),
    (f"<CardNumber>{CARD}</CardNumber>", CARD),
    (json.dumps({"pan": CARD})[:-2], CARD),
    ({"mnemonic": PHRASE}, "river"),
    ({"recoveryPhrase": PHRASE.split()}, "river"),
    ({"seed": PHRASE}, "river"),
    (f'WALLET_MNEMONIC="{PHRASE}"', "violin"),
    (f"Her recovery phrase is {PHRASE}", "violin"),
    ({"key": KEY}, KEY),
    ({"id": 1, "name": "CI", "key": "3f" * 16}, "3f3f"),
    ({"name": "CI", "owner": 1, "key": KEY}, KEY),
    ({"keys": [{"id": 1, "key": UUID}]}, UUID),
    ({"object": "api_key", "id": 1, "key": UUID}, UUID),
    ({"id": 1, "key": UUID, "scopes": []}, UUID),
    ({"license_key": "ABCD-EFGH-IJKL-MNOP"}, "ABCD"),
    ({"licenseKey": KEY}, KEY),
]
ORDINARY = [
    {"card_number": NO_CARD, "card_id": CARD, "id": CARD, "number": CARD, "japan": CARD},
    {"text": f"card id {CARD}, order {CARD}, https://x.example/cards/{CARD}"},
    {"text": "2016 2017 2018 2019", "iban": "DE89 4242 4242 4242 4242 00"},
    {"mnemonic": "MOV", "seed": 42, "text": PHRASE},
    {"mnemonic": "Every good boy deserves fudge, and all cows eat grass in the spring."},
    {"id": "10001", "key": "ABC-12"},
    {"id": 1, "key": UUID},
    {"key": KEY, "value": "blue"},
    {"key": KEY, "doc_count": 3},
    {"Key": KEY, "Size": 3},
    {"id": 1, "key": f"uploads/{KEY}"},
    {"id": 1, "key": f"{KEY}.png"},
    {"secrets": [{"id": 1, "name": "AWS_S3_BUCKET_1"}], "keys": [{"key": "AWS_S3_BUCKET_1"}]},
    {"object": {"key": KEY}},
    {"key": KEY, "rule": "S100", "line": 4},
    {"keys": [{"id": 1, "key": f"ssh-ed25519 {KEY}"}, {"id": 2, "key": "checkout.title"}]},
    *({"license_key": it} for it in ("mit", "MIT", "apache-2.0", "BSD-3-Clause", "CC-BY-SA-4.0", "cc0-1.0")),
    "license_key=mit",
]
# fmt: on


@pytest.mark.parametrize(("value", "secret"), SECRETS)
def test_it_is_masked(value, secret):
    assert secret not in str(mask(value)) and MASK in str(mask(value))


@pytest.mark.parametrize("value", ORDINARY)
def test_what_only_looks_so_stays(value):
    assert mask(value) == value


def test_the_operation_says_whose_key_it_is(tmp_path, server):
    row = record(id=NUMBER, key=TEXT)
    shown = {"GET /keys": False, "GET /devices": False, "GET /boards": True}
    shown["GET /vault/public-key"] = True
    operations = dict.fromkeys(shown, call(many(row))) | {
        "GET /boards/{key}": call(row),
        "GET /payer": call(record(ref={**TEXT, "format": "credit-card"})),
        "POST /wallets": call(record(mnemonic=TEXT), body={"card_number": TEXT}),
    }
    package = designed(tmp_path, operations)
    server.on("GET *", [{"id": 1, "key": KEY}])
    server.on("GET /payer", {"ref": CARD})
    server.on(
        "POST *", Answer({"message": f"{CARD} expired"}, 402), {"mnemonic": PHRASE}
    )
    with package.toolbox(server.url) as box:

        def text(operation, **given):
            return box.call_sync(package.entry(operation)["name"], given).text

        assert {it: KEY in text(it) for it in shown} == shown
        assert MASK in text("GET /payer")
        server.on("GET /devices", [{"id": 1, "key": KEY, "size": 3}])
        assert KEY in text("GET /devices", fields=["key"])
        assert KEY in text("GET /devices", sql="SELECT key FROM rows")
        given = {"card_number": CARD, "dry_run": False}
        refused, made, again = (text("POST /wallets", **given) for _ in range(3))
    assert f"{MASK} expired" in refused
    assert PHRASE in made and PHRASE not in again
    assert server.requests[-1].json == {"card_number": CARD}
