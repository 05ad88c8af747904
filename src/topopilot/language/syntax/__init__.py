"""How tokens relate: clauses, asides, corrections and negations."""
