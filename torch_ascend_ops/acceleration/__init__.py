"""accelerate(): PyTorch's functions, in unmodified code, on our operators."""
