"""The topology of tensor fields."""
