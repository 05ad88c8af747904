"""The reliability experiment: simulated users, scoring, and a control run without the safeguards."""
