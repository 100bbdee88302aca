"""The code of accelerate(), which runs PyTorch's own functions on our operators."""
