"""The orchestrators, which turn a user's words into tool calls."""
