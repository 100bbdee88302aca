"""The base of every operator: a checked call, its program of launches, and the cache of prepared calls."""
