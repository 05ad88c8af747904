"""Kernels that are not topology, such as blurring, rasterizing and integration: arrays in, arrays out."""
