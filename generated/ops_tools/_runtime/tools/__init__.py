"""A package's tools: loading them, finding them, and checking their arguments."""
