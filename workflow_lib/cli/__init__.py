"""The `ensprune` command."""
