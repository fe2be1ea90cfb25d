"""One person's OAuth sign-in: `command` makes it, `store` keeps it, `session` uses it."""
