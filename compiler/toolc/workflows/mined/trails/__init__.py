"""Trails: reads in which each goes on with one row of the one before."""
