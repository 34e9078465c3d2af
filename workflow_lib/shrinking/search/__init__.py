"""The search for the budget that meets a size, a number of bytes or a tolerance."""
