"""Which calls become one tool: declared by a person, mined from traces, or inferred."""
