"""How the band kernels divide their work on Ascend."""
