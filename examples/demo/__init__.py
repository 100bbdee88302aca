"""A real job for each operator. `python -m examples.demo` runs them all; each also runs alone."""
