"""The ways to find weights: a module each, and one table."""
