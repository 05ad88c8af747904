"""The parser: from words to mentions, a request and a plan."""
