"""The formats that TopoPilot reads, one to a file."""
