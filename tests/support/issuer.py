"""An authorization server's metadata and keys, and access tokens signed with them."""

import secrets
import time

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.server import Server

FUNCTION = ("--credential-function", "vault:credentials")
SCOPES = ("--oauth-scope", "read", "--oauth-write-scope", "write")


class Issuer(Server):
    def __init__(self):
        super().__init__()
        self.flags = ("--oauth-issuer", self.url)
        metadata = {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        self.on("GET /.well-known/openid-configuration", metadata)
        self.rotate()

    def rotate(self):
        self.key, self.key_id = new_key(), secrets.token_hex(4)
        public = jwt.algorithms.ECAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        junk = [None, {"kty": "EC"}, {"kty": "oct", "k": "c2VjcmV0"}]
        self.on("GET /keys", {"keys": [*junk, public | {"kid": self.key_id}]})

    def token(self, url, sub="ann", *, key=None, alg="ES256", typ="at+jwt", **claims):
        usual = {"iss": self.url, "aud": url, "sub": sub, "scope": "read write"}
        usual |= {"exp": time.time() + 60, "jti": secrets.token_hex()}
        claims = {k: v for k, v in (usual | claims).items() if v is not None}
        key = self.key if key is None else key
        return jwt.encode(claims, key, alg, {"typ": typ, "kid": self.key_id})


def new_key():
    return ec.generate_private_key(ec.SECP256R1())
