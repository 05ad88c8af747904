"""Exact distances between persistence diagrams, and their summaries as vectors."""
