"""The phrases that are understood: those that operations declare, and those of English."""
