import json

import pytest

from tests.support.designed import designed
from tests.support.sketch import NUMBER, TEXT, call, record
from toolc.runtime.secrets import MASK, Secrets, is_secret, mask, reveal

KEY = "a1B2" * 8


def knowing(*credentials):
    secrets = Secrets()
    secrets.update(credentials)
    return secrets


@pytest.mark.parametrize(
    "name",
    ["password", "clientSecret", "X-Api-Key", "refresh_token", "Set-Cookie", "tokens"],
)
def test_names_of_secrets(name):
    assert is_secret(name)


@pytest.mark.parametrize(
    "name", ["db_pwd", "passcode", "private_key_pem", "AccountKey", "password_digest"]
)
def test_rarer_names_of_secrets(name):
    assert is_secret(name)


@pytest.mark.parametrize(
    "name",
    [
        "max_tokens",
        "has_password",
        "bypass",
        "after_token",
        "key",
        "nextPageToken",
        "sync_token",
        "token_type",
        "public_key",
        "author",
    ],
)
def test_names_of_handles_and_descriptions(name):
    assert not is_secret(name)


@pytest.mark.parametrize(
    "text",
    [
        f"key sk_live_{KEY} here",
        f"ghp_{KEY}",
        f"Authorization: Bearer {KEY}",
        f"https://ann:{KEY}@db.example/x",
        f"https://example.com/?a=1&access_token={KEY}&b=2",
        f"DB_PASSWORD={KEY}",
        f"AWS_SECRET_ACCESS_KEY={KEY}",
        f'API_KEY = "{KEY}"',
        f'{{"password": "{KEY}"}}',
        f"client_secret: {KEY}",
        f"Server=a;AccountKey={KEY};Port=1",
        f"Authorization: Basic {KEY}",
        f"https://{KEY}@example.com/1",
        f"https://example.com/?next=/a?accessToken={KEY}",
        f"eyJ{KEY}.eyJ{KEY}.{KEY}",
        f"-----BEGIN RSA PRIVATE KEY-----\n{KEY}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_masks_text_by_its_look(text):
    assert KEY not in mask(text)
    assert MASK in mask(text)


@pytest.mark.parametrize(
    "text",
    [
        "the Bearer of bad news",
        "connect(token=token, password=password)",
        "secret=get_secret_v2()",
        "https://example.com/?page_token=abc123def456&key=PROJ-12345",
        "task-force-for-the-winter-release-2026",
        "33e37211ff75cdbefbde011060d8a4ca86c3b374",
        "mail ann@example.com or see http://example.com:8080/a@b",
    ],
)
def test_leaves_other_text_alone(text):
    assert mask(text) == text


def test_masks_by_field_name_at_any_depth_and_keeps_flags_and_counts():
    value = {"a": [{"password": "pw", "tokens": 12, "has_password": True}]}
    assert mask(value) == {
        "a": [{"password": MASK, "tokens": 12, "has_password": True}]
    }


def test_masks_a_value_that_its_sibling_names():
    pairs = [{"name": "API_KEY", "value": "x"}, {"name": "REGION", "value": "eu"}]
    assert [pair["value"] for pair in mask(pairs)] == [MASK, "eu"]


@pytest.mark.parametrize(
    "value",
    [
        {"Name": "DB_PASSWORD", "Value": "hush"},
        {"name": "Mail", "key": "API_KEY", "value": "hush"},
        {"key": "DSN", "value": "hush", "sensitive": True},
        {"secrets": {"DSN": "hush"}},
        {"credentials": [{"key": "hush"}]},
    ],
)
def test_masks_a_value_that_its_record_marks(value):
    assert mask(value) == json.loads(json.dumps(value).replace("hush", MASK))


def test_masks_a_password_or_a_pin_made_of_digits():
    assert set(mask({"password": 998877, "cardPin": "0042"}).values()) == {MASK}
    harmless = {"pin": 17, "pin_code": 560001, "tokens": 123456, "max_pin": 9999}
    assert mask(harmless) == harmless


def test_digits_that_a_tool_makes_or_config_keeps_are_shown(tmp_path, server):
    door = {"id": 1, "pin": 560001, "passcode": "123456"}
    operations = {"GET /door": call(record(id=NUMBER, pin=NUMBER, passcode=TEXT))}
    config = {"shapes": {"GET_DOOR": {"keep": ["pin", "passcode"]}}}
    package = designed(tmp_path, operations, config=config)
    server.on("GET /door", door)
    with package.toolbox(server.url) as box:
        assert box.call_sync(package.entry("GET /door")["name"]).data == door


def test_a_token_may_be_a_currency():
    assets = {"token": "ETH", "sellToken": "0x" + "a1" * 20}
    assert mask(assets) == assets
    assert set(mask({"token": "a1B2", "access_token": "ETH"}).values()) == {MASK}


def test_a_signed_link_is_whole_only_as_a_value_of_a_result_and_if_it_expires():
    lasting = f"https://x.example/a?X-Amz-Credential=AKIA{'A' * 16}&sig={KEY}"
    link = f"{lasting}&X-Amz-Expires=60"
    assert mask({"url": link}, links=True) == {"url": link}
    assert mask(f"{link}&api_key=a", links=True) == f"{link}&api_key={MASK}"
    assert KEY not in mask(link)
    assert KEY not in str(mask([lasting, f"see {link}", {"secret": link}], links=True))


def test_keeps_what_only_describes_a_secret():
    value = {"token": {"id": "t1", "name": "ci", "scopes": ["read"]}}
    assert mask(value) == value


def test_known_credentials_go_from_keys_values_and_revealed_secrets():
    value = {
        "hunter2": "it is hunter2",
        "token": reveal("hunter2"),
        "code": "x1",
        "n": "x12",
    }
    expected = {MASK: f"it is {MASK}", "token": MASK, "code": MASK, "n": "x12"}
    assert mask(value, knowing("hunter2", "x1", ""), links=True) == expected


def test_a_revealed_secret_passes_once():
    shown = mask({"token": reveal(f"ghp_{KEY}")}, links=True)
    assert shown == {"token": f"ghp_{KEY}"}
    assert mask(shown) == {"token": MASK}
