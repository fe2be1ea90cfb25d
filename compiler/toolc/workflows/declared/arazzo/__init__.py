"""Arazzo documents to Workflows."""
