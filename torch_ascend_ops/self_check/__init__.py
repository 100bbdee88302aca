"""What `python -m torch_ascend_ops` finds, checks and times."""
