"""What a message speaks of: data, things to draw, numbers, colours and files to save."""
