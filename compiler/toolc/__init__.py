"""toolc compiles an HTTP API into the small set of tools that an agent can use well."""

__version__ = "0.1.0"
