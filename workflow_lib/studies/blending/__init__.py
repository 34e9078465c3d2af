"""The blending study: mixed members, their held-out predictions, and weights for them."""
