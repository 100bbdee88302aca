"""Launches of the AscendC kernels of csrc/ascend, the same on an NPU and on the simulator."""
