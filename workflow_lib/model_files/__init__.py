"""Models as files: reading them, and writing them in each format."""
