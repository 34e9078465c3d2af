cores: all
# The study's jobs are many and short, and the default scheduler weighs each for too long.
scheduler: greedy
