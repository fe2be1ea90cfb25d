"""Workflows and lookups that toolc.yaml, x-toolc, Arazzo or links declare."""
