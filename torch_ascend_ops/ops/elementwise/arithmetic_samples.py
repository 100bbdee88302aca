"""Sample calls of complex arithmetic, which reach the quick and the careful method of each kernel."""

import math
from collections.abc import Callable, Iterator

import torch

from ..common.operator import Noise
from . import arithmetic

Sample = tuple[str, Callable[..., torch.Tensor], tuple[torch.Tensor, ...]]

_EXTREMES = [0.0, -1e-42, 3e-25, -1.5, 89.0, 1e9, -1e25, 3e38, math.inf, -math.inf, math.nan]


def methods(noise: Noise, on_ascend: bool) -> Iterator[Sample]:
    """Yield a label, a function and its arguments. Products and quotients have kernels only on Ascend."""
    extremes = torch.tensor(_EXTREMES)
    for kind, parts in (
        ("ordinary", 9 * noise(3000, 2)),
        ("extreme", torch.cartesian_prod(extremes, extremes)),
    ):
        z = torch.view_as_complex(parts)
        w, (x, y) = z.roll(17), parts.T.contiguous()
        for name in ("abs", "angle", "exp", "sgn", *["reciprocal"] * on_ascend):
            yield f"complex {name}, {kind} values", getattr(arithmetic, name), (z,)
        yield f"polar, {kind} values", arithmetic.polar, (x, y)
        for name in ("mul", "div") * on_ascend:
            yield f"complex {name}, {kind} values", getattr(arithmetic, name), (z, w)
            yield f"complex {name} by real numbers, {kind} values", getattr(arithmetic, name), (w, y)
