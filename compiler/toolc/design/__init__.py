"""Api and Workflows to a Toolset: names, arguments, shapes, descriptions, surface."""
