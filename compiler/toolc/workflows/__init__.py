"""The call graph, and the rules that decide which calls become one tool."""
