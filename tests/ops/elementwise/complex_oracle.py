import numpy as np
import torch

from tests.ops.values import BITS


def complex_parts(real, imag):
    """The result's parts, `[..., 2]`, moved as integers so that no bit can change."""
    dtype = torch.promote_types(real.dtype, imag.dtype)
    dtype = torch.float32 if dtype == torch.bfloat16 else dtype
    parts = (part.resolve_neg().to(dtype).view(BITS[dtype.itemsize]).numpy() for part in (real, imag))
    return torch.from_numpy(np.stack(np.broadcast_arrays(*parts), axis=-1)).view(dtype)
