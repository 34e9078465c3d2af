"""The targets: synthetic rows, in bins, with the answers that a student should give."""
