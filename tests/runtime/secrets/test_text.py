"""Secrets in text of every format, and the text that only resembles them."""

import json
import random
from base64 import b64encode, encodebytes
from html import escape
from urllib.parse import quote, quote_plus

import pytest

from toolc.runtime.secrets import MASK, Secrets, mask

FORMATS = [
    "DB_PASSWORD=§\nPORT=80",
    "export API_TOKEN='§'",
    "Server=x;User Id=sa;Password=§;Port=1",
    "user=ann&password=§&next=1",
    "user%5Bname%5D=ann&user%5Bpassword%5D=§",
    "db:\n  password: §\n  port: 80",
    "db:\n  private_key: |\n    §\n    more\n  port: 80",
    "[db]\npassword = §\nport = 80",
    "spring.datasource.password=§",
    '{"id": 1, "password": "§", "bio": "x"}',
    '[{"id": 1, "password": "§',
    '{"config": "{\\"password\\": \\"§\\"}"}',
    '{"secrets": {"stripe": "§"}, "id": 1}',
    '{"secrets": {"stripe": "§", "mai',
    '{"name": "API_KEY", "value": "§"}',
    '{"value": "§", "name": "API_KEY"}',
    "env:\n- name: DB_PASSWORD\n  value: §\n",
    "{'password': '§'}",
    "<user><password>§</password></user>",
    '<wsse:Password Type="text">§</wsse:Password>',
    "<apiKey><![CDATA[§]]></apiKey>",
    '<db user="ann" password="§"/>',
    '<add key="ApiKey" value="§"/>',
    "<e><name>API_KEY</name><value>§</value></e>",
    '--b\r\nContent-Disposition: form-data; name="password"\r\n\r\n§\r\n--b--',
    "id,password,bio\n1,§,x\n",
    'id\tapi_key\n1\t"§"\n',
    "GET / HTTP/1.1\r\nX-Api-Key: §\r\nHost: x",
    "Cookie: theme=dark; sid=§",
    "mysql --password=§ shop",
    "redis://:§@cache:6379/0",
    'PASSWORD = "§"',
    "09:30 login user=ann password=§ ok",
]


@pytest.mark.parametrize("text", FORMATS)
def test_a_named_secret_goes_in_any_format(text):
    for secret in (
        "pl7" + "Plum" * 40,
        "plumorchard",
        "plum-orchard",
        "P@ss/w0rd+plum!",
        "CorrectPlumXYZ",
    ):
        shown = mask(text.replace("§", secret))
        assert "plum" not in shown.lower(), shown
        assert MASK in shown


def test_only_the_secret_goes():
    for text in FORMATS:
        if not any(whole in text for whole in ("|", "mai", "Cookie", "\t")):
            assert mask(text.replace("§", "pl-um7chard")) == text.replace("§", MASK)


@pytest.mark.parametrize(
    "text",
    [
        "def f(token=default_token1): pass",
        "def login(user: str, password: str, token: Token | None = None):",
        "    password = request.form['password']\n    token = self.token",
        "connect(\n    password=password,\n    token=make_token(),\n)",
        "const apiKey = process.env.API_KEY;",
        "secret = load_secret",
        "token = tokens[0]",
        "    self.token = nextchar\n",
        "getpass(prompt='Password: ', stream='x')",
        "Send Bearer <token> with each call.\n\nThen <b>wait</b>.",
        "if token == expected_1: pass",
        "password: ${{ secrets.DB_PASSWORD }}",
        "DB_PASSWORD=${DB_PASSWORD}",
        "API_KEY=<your key>",
        "permissions:\n  id-token: write",
        "secretName: tls-cert-2024",
        "password: too short",
        "Invalid token: expired",
        "Reset your password: https://example.com/reset",
        "The secret: nobody reads these",
        "max_tokens=4096 input_tokens: 1234",
        '{"tokens": ["Hello", "world"], "token_type": "bearer", "password": null}',
        "<label>Password</label> <b>token</b>",
        "sk-1234-fix-login-redirect-bug",
        "Forgot it, password, or name\nThen ask us",
        "pip install --token-file path",
        "--- PASS: TestHTTP2Server (0.01s)\nPASS: test_login",
        "PWD=/home/ann\nPRIVATE_KEY=/etc/ssl/site.pem",
        "uses: ./deploy.yml\nsecrets: inherit",
        "email: is invalid\npassword: is too short",
        "Args:\n    user: Who signs in.\n    password: What they know.",
        '{"token": "Hello"}',
        "name: is blank\npassphrase: is too short",
        "The password hashing uses sha256sum. Set password complexity2 in user_2fa.py",
        "session = aiohttp.ClientSession2024Handler()",
        "class A:\n    name: text\n    password: text",
    ],
)
def test_code_and_prose_stay(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "value",
    [
        {"tokens": ["Hello", "world"], "input_tokens": "1234"},
        {"prior_authorization": "required", "authorization": "approved"},
        {"cookie": "chocolate chip", "credentials": "MD, PhD"},
        {"token": "quick", "position": 1},
        {"token": "Hello", "design_token": "color.brand.500", "pad_token": "[PAD]"},
        {"permissions": {"secrets": "read"}, "api_key": "${API_KEY}"},
        {"args": ["--token-file", "k.txt", "--password=", "--verbose", "run"]},
        {"eos_token": "<|endoftext|>", "trade_secret": "yes"},
        {"password_changed_at": "2024-01-01T00:00:00Z", "password_strength": "weak"},
        {"secret_scanning": {"status": "enabled"}, "secret_name": "DEPLOY_1"},
        {"secrets": [{"name": "A", "visibility": "all", "created_at": "2024-01-01"}]},
        {"credentials": {"provider": "aws", "region": "eu-west-1"}},
        {"token": "Wonderful", "design_token": "--brand-500", "queue_token": "A-017"},
        {"session_id": "3fa85f64-5717-4562-b3fc-2c963f66afa6", "project_key": "OPS"},
        {"public_key": "k9Xv2LmQ8rTz4Wb7", "nextKey": "k9Xv2LmQ8rTz4Wb7"},
        {"session": {"room": "k9Xv2LmQ8rTz4Wb7"}, "auth_code": "A12345"},
        {"ACCESS_TOKEN_URL": "https://example.com/token"},
    ],
)
def test_fields_that_only_sound_secret_stay(value):
    assert mask(value) == value


@pytest.mark.parametrize(
    "value",
    [
        {"DB_PASSWORD_PROD": "hush"},
        {"secretText": "hush"},
        {"api_key_stripe": "hush4Xq9z"},
        {"secrets": {"stripe": "hush"}},
        {"tokens": ["hush4Xq9z"]},
        {"Authorization": "Bearer hush"},
        {"Cookie": "sid=hush"},
        {"headers": [["Accept", "*/*"], ["X-Api-Key", "hush"]]},
        {"columns": ["id", "password"], "rows": [[1, "hush"]]},
        {"password": {"current": "hush"}},
        "Uid=sa;Pwd={hush;1};",
        "DB_PASSWORD: do hush now",
        "db:\n  password: correct hush battery # old\n  port: 80",
        "passphrase: correct hush battery",
        "password: 'it''s hush'",
        {"args": ["mysql", "--password", "hush"]},
        {"JSESSIONID": "hush"},
        {"sessionId": "s%3Ahush2Lm9PzR4tVw7Yb.Fg5"},
        {"integration_key": "hush5f167f44f4964e6c998dee827110"},
        {"Passwort": "hush"},
        '{"auths": {"r": {"auth": "hushcjpzM2NyM3Rwdw=="}}, "b',
        "client-key-data: hush2LmQ8rTz4Wb7Yc1N",
        "https://example.com/map?key=hush2LmQ8rTz4Wb7Yc1N",
        "ssid: ward\npassphrase: my hush is the best",
        "db:\n  password: hush\n  port: 80",
        "[db]\nuser = ann\npassword = open hush",
        "machine example.com login ann password hush3cr3t",
        "CREATE USER ann IDENTIFIED BY 'hush3cr3t';",
        "TOKEN=hush(1",
        "curl -u ann:hush https://example.com",
        {"Name": "/db/main", "Type": "SecureString", "Value": "hush"},
        [{"op": "replace", "path": "/password", "value": "hush"}],
    ],
)
def test_fields_that_hold_a_secret_go(value):
    assert "hush" not in str(mask(value))


@pytest.mark.parametrize("encode", [b64encode, encodebytes])
def test_base64_goes_whole_if_it_holds_a_secret(encode):
    harmless = encode(b"# Notes\n" * 30).decode()
    assert mask(harmless) == harmless
    holding = encode(b"# Notes\n" * 30 + b"DB_PASSWORD=hush\n").decode()
    assert mask(holding).strip() == MASK


def test_a_credential_goes_in_any_encoding_and_where_it_was_cut():
    chance = random.Random(1)
    for _ in range(60):
        tail = "".join(chance.choices("aZ9+/= &<\"'\\é%", k=chance.choice([12, 300])))
        key, secrets = f"plum{tail}x", Secrets()
        secrets.add(key)
        for form in (
            key,
            quote(key),
            quote(quote(key, ""), ""),
            quote_plus(key),
            json.dumps(key)[1:-1],
            escape(key),
            b64encode(key.encode()).decode(),
            b64encode(f"ann:{key}".encode()).decode(),
            key.encode().hex(),
        ):
            if len(key) < 256 or form not in (escape(key), quote(quote(key, ""), "")):
                assert mask(f"got {form} here", secrets) == f"got {MASK} here"
        assert mask(f"got {key[:9]}… here", secrets) == f"got {MASK}… here"
        assert mask(f"got {key[:14]}", secrets) == f"got {MASK}"
