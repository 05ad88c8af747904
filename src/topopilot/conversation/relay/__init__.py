"""The conversation with a model that runs elsewhere, as in an MCP host. The user's messages never come here."""
