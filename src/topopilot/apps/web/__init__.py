"""The browser app: a page over a conversation, served on the loopback interface."""
