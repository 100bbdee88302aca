"""Calls into the vectorised, threaded kernels of csrc/cpu."""
