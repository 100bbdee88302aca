"""Fourier transforms: rfft and irfft, and the operators under stft and istft."""

from ...core.backend import Kernels
from ...core.operators import Operator, Sharding, register
from . import ascend, composed, cpu, reference, rules, samples, schemas

_ALONG_DIM = Sharding(core_ranks=(0,), whole_dims=lambda x, n=None, dim=-1, norm=None: (dim,))

RFFT = register(
    Operator(
        "rfft(Tensor x, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor",
        schemas.check_rfft,
        Kernels(reference.rfft, cpu.rfft, ascend.rfft),
        rules.RFFT,
        _ALONG_DIM,
        samples.RFFT,
    )
)
IRFFT = register(
    Operator(
        "irfft(Tensor x, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor",
        schemas.check_irfft,
        Kernels(reference.irfft, cpu.irfft, ascend.irfft),
        rules.IRFFT,
        _ALONG_DIM,
        samples.IRFFT,
    )
)
register(
    Operator(
        "_stft(Tensor signal, Tensor window, SymInt hop, str? norm) -> Tensor",
        schemas.check_stft,
        Kernels(reference.stft, cpu.stft, ascend.stft),
        rules.STFT,
    )
)
register(
    Operator(
        "_overlap_add(Tensor frames, Tensor window, SymInt hop, SymInt length) -> Tensor",
        composed.check_overlap_add,
        composed.overlap_add,
        rules.OVERLAP_ADD,
    )
)
