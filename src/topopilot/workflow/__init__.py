"""Nodes, the workflow file and script, the cache and the executor."""
