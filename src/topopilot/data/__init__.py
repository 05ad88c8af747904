"""Domains, fields, descriptors, and the primitives that scenes are made of."""
