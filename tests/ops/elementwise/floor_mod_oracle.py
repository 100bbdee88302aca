import math

import numpy as np
import torch

from tests.ops.values import BITS, random_bits


def floor_mod(a, b):
    """`numpy.remainder` in the promoted dtype; an integer divisor of 0 gives the dividend."""
    dtype = torch.result_type(a, b)
    computed = torch.float32 if dtype == torch.bfloat16 else dtype  # rounding twice is harmless for one sum
    a, b = (_as_tensor(operand).to(dtype).to(computed).numpy(force=True) for operand in (a, b))
    with np.errstate(all="ignore"):
        remainder = np.remainder(a, b)
    if not dtype.is_floating_point:
        remainder = np.where(b == 0, a, remainder)
    return torch.from_numpy(np.array(remainder)).to(dtype)


def _as_tensor(operand):
    if isinstance(operand, torch.Tensor):
        return operand
    return torch.tensor(operand, dtype=torch.float64 if isinstance(operand, float) else torch.int64)


def near_multiples(dtype, count):
    """Pairs (a, b) where an estimated quotient rounds the wrong way: a is next to a multiple of b / 2.

    Each pair of tensors holds quotients of one size, and floats come at ordinary, tiny and huge scales.
    """
    steps = torch.randint(-1, 2, (count,))
    if not dtype.is_floating_point:
        width = 8 * dtype.itemsize
        for bits in range(1, width, 3):
            b = (random_bits((count,), dtype) >> bits).long()
            halves = (random_bits((count,), dtype) >> (width - bits - 1)).long()
            yield (halves // 2 * b + halves % 2 * (b // 2) + steps).to(dtype), b.to(dtype)
        return
    info = torch.finfo(dtype)
    digits = round(-math.log2(info.eps))
    for bits in (1, digits // 2 + 1, digits - 3, digits - 2, digits - 1, digits + 1):
        for scale in (2.0 ** -(bits // 2), info.tiny / 16, info.tiny, info.max / 2 ** (bits + 1)):
            b = ((1 + torch.rand(count, dtype=torch.float64)) * torch.randn(count).sign() * scale).to(dtype)
            halves = torch.randint(-(2 ** (bits + 1)), 2 ** (bits + 1), (count,)).double()
            a = (halves / 2 * b.double()).to(dtype).view(BITS[dtype.itemsize])
            yield (a + steps.to(a.dtype)).view(dtype).nan_to_num(0), b
