"""Pictures of the field, and its window."""
