"""TopoPilot."""
