"""ascend::complex"""

from collections.abc import Sequence

import torch

from ..core.checks import broadcast, check_dtype, check_precision, check_same_device
from ..core.dtypes import FLOATS, spectrum_dtype
from ..core.operators import define, prepare_for
from ..core.selection import compute


def _result_dtype(parts: torch.dtype) -> torch.dtype:
    return torch.complex32 if parts == torch.float16 else spectrum_dtype(parts)


_RESULT_DTYPES = {(a, b): _result_dtype(torch.promote_types(a, b)) for a in FLOATS for b in FLOATS}


def complex(real: torch.Tensor, imag: torch.Tensor) -> torch.Tensor:
    """Interleave `real` and `imag` bit for bit, with broadcasting and promotion.

    float16 gives complex32, bfloat16 and float32 give complex64, and float64 gives complex128.
    """
    prepare_for(real, imag)
    return torch.ops.ascend.complex.default(real, imag)


def check(real: torch.Tensor, imag: torch.Tensor) -> tuple[Sequence[int], torch.dtype]:
    check_dtype("complex", "real", real, FLOATS)
    check_dtype("complex", "imag", imag, FLOATS)
    check_same_device("complex", "real and imag", real, imag)
    dtype = _RESULT_DTYPES[real.dtype, imag.dtype]
    check_precision("complex", "the result of real and imag", dtype, real)
    return broadcast("complex", "real and imag", real.shape, imag.shape), dtype


def _fake(real: torch.Tensor, imag: torch.Tensor) -> torch.Tensor:
    shape, dtype = check(real, imag)
    return real.new_empty(shape, dtype=dtype)


def _kernel(real: torch.Tensor, imag: torch.Tensor) -> torch.Tensor:
    shape, dtype = check(real, imag)
    if 0 in shape:
        return real.new_empty(shape, dtype=dtype)
    return compute("complex", real)(real, imag, shape, dtype)


define("complex(Tensor real, Tensor imag) -> Tensor", kernel=_kernel, fake=_fake)
