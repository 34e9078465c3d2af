"""What follows from independent votes: tests on them, when to stop asking, and how many to grow."""
