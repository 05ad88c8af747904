"""The topology and the lines of vector fields."""
