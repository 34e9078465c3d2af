"""One module per rule, each with a `run(job)` that loads, calls the library and saves."""
