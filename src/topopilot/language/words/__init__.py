"""From a message to a row of tokens."""
