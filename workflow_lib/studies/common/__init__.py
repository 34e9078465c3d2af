"""The steps that all studies share: reading, training, voting and the report."""
