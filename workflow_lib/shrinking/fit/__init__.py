"""The fits: targets and a budget in, a `TreeSum` out."""
