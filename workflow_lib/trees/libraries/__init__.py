"""A module per library that reads, writes and retrains its models, and the table of them."""
