"""Pictures of whole fields, and what all pictures share."""
