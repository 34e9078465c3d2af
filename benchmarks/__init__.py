"""Speed, as ratios measured in one run. `python -m benchmarks` prints the whole table."""
