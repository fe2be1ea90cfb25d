"""One request: its server, credentials, encoding, transport and failures."""
