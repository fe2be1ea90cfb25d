"""`toolc probe`: asks a server, by reads alone, what its spec does not say."""
