"""The UB that csrc/ascend/svd/angles.h takes, and when its rotations stop."""

from ....ascend.arithmetic import BLOCK_BYTES, REPEAT_BYTES, round_up
from ....ascend.cube import FLOAT_BYTES

BLOCK = BLOCK_BYTES // FLOAT_BYTES
REPEAT = REPEAT_BYTES // FLOAT_BYTES
BANKS = 2 * REPEAT  # floats this far apart lie in the same bank of UB
_ARRAYS = 8


def banked_bytes(most_lanes: int, *buffers: int) -> int:
    """Return the bytes of the angles' arrays and of `buffers`, which are counted in floats."""
    own = _ARRAYS * round_up(most_lanes, BANKS) + REPEAT, BANKS
    return sum(round_up(floats, BANKS) for floats in own + buffers) * FLOAT_BYTES


def settled_coupling(length: int, singular: bool) -> float:
    """Return the square of the largest relative coupling that the last sweep may meet.

    It must lie above the rounding errors of a sum of `length` products. The last sweep still rotates, so the
    couplings that remain are several times smaller. For equal values, eigh's measure is 3 times svd's.
    """
    return 2e-6**2 * max(length / 256, 1) / (1 if singular else 3)


def floor_share(size: int, singular: bool) -> float:
    """Return the share of the squared Frobenius norm below which a squared value's errors count as absolute.

    The errors of svd's columns shrink with them, so it can ask for more digits of small values than eigh can.
    """
    return 1 / (256 * size if singular else size)
