"""Every private name and version branch of PyTorch and torch_npu, by feature."""
