"""A Toolset to files in memory, and the one function that writes them."""
