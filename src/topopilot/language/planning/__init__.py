"""From what a message mentions to an edited plan."""
