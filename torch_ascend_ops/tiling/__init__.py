"""Launch plans for the AscendC kernels: pure, cached functions of shapes and a chip."""
