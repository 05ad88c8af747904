"""Domains, fields, descriptors, and the primitives that scenes are made of.

A domain is a `Grid` or a `Mesh` of n vertices. A field has one row for each of them, with x fastest on a grid, and NaN
where a value is missing. Positions are rows of (x, y, z) in the file's own coordinates, even on a flat domain. Nothing
here reads a file or draws.
"""
