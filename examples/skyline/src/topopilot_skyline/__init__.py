"""An example plug-in for TopoPilot. Its entry points are in pyproject.toml."""
