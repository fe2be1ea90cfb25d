"""The call graph, and the rules that decide which recorded calls become one tool."""
