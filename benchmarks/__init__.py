"""Measured CPU benchmarks, and modelled Ascend ones. Run the modules with `python -m`."""
