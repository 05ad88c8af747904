"""What describes workflows: node classes, parameters, types, guardrails, the catalogue and the workflow file."""
