"""The diagrams of many members or time steps: their distances, clusters, and summaries as vectors."""
