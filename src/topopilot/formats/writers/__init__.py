"""One module for each family of formats that results are written in."""
