"""Lists: reading their pages, and turning names into ids."""
