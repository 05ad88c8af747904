"""Atoms and bonds."""
