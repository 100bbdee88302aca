"""The checks and timings of `python -m torch_ascend_ops`."""
