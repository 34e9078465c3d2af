"""The pruning methods and their common interface."""
