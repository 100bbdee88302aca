"""The plans by which the transforms divide their work on Ascend."""
