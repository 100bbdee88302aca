"""Each operator's definition, in plain NumPy or PyTorch and double precision."""
