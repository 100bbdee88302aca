"""The plans of svd and eigh on Ascend. Each is a pure function of shapes and chip."""
