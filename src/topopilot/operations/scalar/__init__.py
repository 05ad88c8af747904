"""The topology of scalar fields."""
