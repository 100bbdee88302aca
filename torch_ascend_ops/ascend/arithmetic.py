"""Sizes and rounding shared by the plans."""

BLOCK_BYTES = 32
REPEAT_BYTES = 256
BUFFERS = 2  # buffers in a queue: one is copied while the other is computed on


def divide_up(count: int, unit: int) -> int:
    return -(-count // unit)


def round_up(count: int, unit: int) -> int:
    return divide_up(count, unit) * unit


def round_down(count: int, unit: int) -> int:
    return count // unit * unit
