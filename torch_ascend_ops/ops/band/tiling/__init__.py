"""The plans by which the band kernels divide their work on Ascend."""
