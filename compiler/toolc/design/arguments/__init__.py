"""A tool's arguments and their schemas."""
