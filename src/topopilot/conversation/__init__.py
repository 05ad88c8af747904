"""The tools, the gate that guards them, questions, the report and the history."""
