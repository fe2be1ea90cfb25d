"""Boils episodes down to counts, in one pass, keeping none of their values."""
