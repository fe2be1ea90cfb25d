"""Names for tools, arguments and modules, and those that a manifest locks."""
