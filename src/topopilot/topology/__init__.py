"""The mathematics: arrays in, arrays out. Nothing here knows of files, units or workflows.

A field is an array with one row for each of the n vertices of a complex (see `complexes`), and is linear on each
simplex. On a lattice the vertices are numbered with x fastest, so a C-ordered array indexed [z, y, x] becomes a field
by `ravel()`. A row of NaN marks a missing vertex, which is left out of the domain with every simplex that touches it.
In docstrings, d is the dimension of the domain, 2 or 3, and m counts whatever was found.

docs/mathematics.md defines exactly what is computed.
"""
