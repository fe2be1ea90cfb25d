"""Tool definitions, calls and results in each model provider's form."""
