"""What a small model lost and gained, beside its rivals."""
