"""Traces to Episodes; Arazzo, links and config to declared Workflows."""
