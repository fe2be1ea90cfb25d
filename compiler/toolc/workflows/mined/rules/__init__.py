"""The rules that decide which calls become one tool."""
