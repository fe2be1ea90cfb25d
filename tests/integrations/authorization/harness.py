"""A real OAuth authorization server on loopback: npm's oidc-provider.

    with running(users={"ada": {"claims": {"tenant": "acme"}}}) as issuer:
        issuer.tokens("ada", "read write")["access_token"]

Its clients are `public` (no secret) and `confidential`, for the authorization code with
PKCE, refresh and the device flow, and `service`, for client credentials and token
exchange. Others may register themselves. Access tokens are JWTs. A refresh token is good
once, and a second use revokes the sign-in.
"""

import base64
import hashlib
import json
import re
import secrets
import shutil
from contextlib import contextmanager
from pathlib import Path

import httpx2
import jwt

from tests.live.harness import CACHE, Server, install, locked, scratch, started

SECRET = "the-clients-own-secret"
AUDIENCE = "urn:example:api"
"""That of a token for which no `resource` was named."""
REDIRECT = "http://127.0.0.1/callback"


class Authorization(Server):
    conda = ("nodejs=22",)
    npm = ("oidc-provider@9.16.1", "jose@6")
    health_path = "/.well-known/openid-configuration"

    def __init__(self, home, settings):
        super().__init__(home, size=0)
        self.settings = {"port": self.port} | settings
        self.authorization_url = f"{self.url}/auth"
        self.token_url = f"{self.url}/token"
        self.device_url = f"{self.url}/device/auth"

    def commands(self):
        # Node looks for packages beside the script.
        (self.home / "node_modules").symlink_to(self.programs.parent / "node_modules")
        script = shutil.copy(Path(__file__).with_name("provider.mjs"), self.home)
        return [["node", script, json.dumps(self.settings)]]

    def browse(self, url, user):
        """Signs in and consents at an authorization or verification URL, as a browser would.

        Gives the URL that it is sent on to, which it does not open. With None for `user`,
        access is denied. A device's URL must be the complete one, with the code.
        """
        headers = {"X-User": user} if user else {}
        with httpx2.Client(trust_env=False, headers=headers) as browser:
            reply = browser.get(url)
            for _ in range(20):
                if onward := reply.next_request:
                    if onward.url.port != self.port:
                        return str(onward.url)
                    reply = browser.send(onward)
                elif form := _hidden_form(reply.raise_for_status().text):
                    reply = browser.post(form[0], data=form[1])
                else:
                    return None
        raise RuntimeError(f"The sign-in does not end:\n{reply.text}")

    def tokens(self, user, scope="read write", **more):
        """The token reply of a whole sign-in. `resource=URL` sets the audience."""
        verifier = secrets.token_urlsafe(48)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
        client = {"client_id": "public", "redirect_uri": REDIRECT}
        query = {
            "response_type": "code",
            "scope": scope,
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        start = httpx2.URL(self.authorization_url, params=client | query | more)
        code = httpx2.URL(self.browse(start, user)).params["code"]
        return self.grant(
            "authorization_code", code=code, code_verifier=verifier, **client
        )

    def grant(self, kind, **form):
        """The token endpoint's reply, which may be an error."""
        return self.http.post(self.token_url, data={"grant_type": kind} | form).json()

    def grants(self):
        """Each request for a token so far, as `{"grant_type", "error"}`."""
        return self.get("/grants")

    def claims(self, token, audience=AUDIENCE):
        """For a mock API. Raises `jwt.PyJWTError` unless the access token is good."""
        key = jwt.PyJWK(self.get("/jwks")["keys"][0])
        return jwt.decode(token, key, audience=audience, issuer=self.url)


@contextmanager
def running(
    *, users=None, scopes=("read", "write"), lifetime=600, redirects=(REDIRECT,)
):
    """Anyone may sign in. `users` gives some of them `claims`, or only certain `scopes`.

    `lifetime` is an access token's, in seconds. A redirect may have any port.
    """
    settings = {
        "users": users or {},
        "scopes": scopes,
        "lifetime": lifetime,
        "redirects": redirects,
        "secret": SECRET,
        "audience": AUDIENCE,
    }
    with scratch() as home:
        server = Authorization(home, settings)
        with locked(CACHE / server.name):
            install(server)
        with started(server):
            yield server


def _hidden_form(page):
    """The address and fields of a form that asks for nothing but a click."""
    action = re.search(r'<form[^>]* action="([^"]+)"', page)
    if not action or 'type="text"' in page:
        return None
    return action[1], dict(re.findall(r'"hidden" name="(\w+)" value="([^"]*)"', page))
