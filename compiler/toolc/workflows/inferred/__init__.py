"""Workflows and lookups that the spec's structure alone implies."""
