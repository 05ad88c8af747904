"""Documents about a workflow: the HTML report, the workflow diagram and the catalogue's reference."""
