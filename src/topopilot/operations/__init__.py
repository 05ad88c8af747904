"""The catalogue, one family to a file."""
