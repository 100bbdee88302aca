"""What the Ascend kernels of all operators share: the chips, tiling, launching, and the NPU itself."""
