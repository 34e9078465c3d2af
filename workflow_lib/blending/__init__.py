"""Members' predictions in, weights out."""
