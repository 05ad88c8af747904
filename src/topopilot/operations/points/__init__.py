"""What applies to classified points of any kind: their names, filters and picture."""
