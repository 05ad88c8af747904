"""Kernels that are not topology, such as blurring, rasterizing and integration: arrays in, arrays out.

Fields follow the conventions of `topopilot.topology`: one row for each of n vertices, x fastest, and NaN where missing.
"""
