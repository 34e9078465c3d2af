"""One greedy loop and one set of evolutionary parts, shared by all methods."""
