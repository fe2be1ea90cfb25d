"""Asks a model which tools matter, and takes of its answer only what holds."""
