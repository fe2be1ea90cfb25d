"""Scripts that a model writes, run in Monty's sandbox with the sure reads as functions.

`definition` is what the model is shown, and the only module that loads without Monty.
`answer` runs a script: `sandbox` drives it, and `host` makes the calls that it asks for.
"""
