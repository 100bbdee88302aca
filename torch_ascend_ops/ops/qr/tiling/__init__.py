"""The plans by which tsqr divides its work on Ascend."""
