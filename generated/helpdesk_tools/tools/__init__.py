"""The tools, a module a resource."""
