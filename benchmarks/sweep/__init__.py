"""A random search for calls that are slower, or take more memory, inside accelerate()."""
