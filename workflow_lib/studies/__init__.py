"""One folder per study, with its settings, stages, steps, section and plots."""
