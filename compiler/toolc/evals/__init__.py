"""Measuring a package: tool selection with a model, replay of traces without one."""
