"""English to commands, and completion."""
