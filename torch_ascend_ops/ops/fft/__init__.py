"""Fourier transforms along one dimension or several, and the operators under stft and istft."""

import functools

from ...core.backend import Kernels
from ..common.operator import Operator, Sharding, register
from . import ascend, cpu, operators, reference, rules, samples
from .axes import Kind

_TRANSFORM = Kernels(reference.transform, cpu.transform, ascend.transform)
# By kind: the operators for one dimension and for several.
ALONG_ONE: dict[Kind, Operator] = {}
ALONG_SEVERAL: dict[Kind, Operator] = {}

for _kind, _name in operators.NAMES.items():
    _one, _several = (
        functools.partial(check, _kind) for check in (operators.check_one, operators.check_several)
    )
    ALONG_ONE[_kind] = register(
        Operator(
            operators.ALONG_ONE.format(_name),
            _one,
            _TRANSFORM,
            rules.of_transform(_one),
            Sharding(core_ranks=(0,), whole_dims=lambda x, n=None, dim=-1, norm=None: (dim,)),
            samples.along_one(_kind),
        )
    )
    ALONG_SEVERAL[_kind] = register(
        Operator(
            operators.ALONG_SEVERAL.format(_name),
            _several,
            _TRANSFORM,
            rules.of_transform(_several),
            Sharding(core_ranks=(0,), whole_dims=operators.dims_of),
            samples.along_several(_kind),
        )
    )
register(
    Operator(
        operators.STFT,
        operators.check_stft,
        Kernels(reference.stft, cpu.stft, ascend.stft),
        rules.STFT,
    )
)
register(
    Operator(
        operators.OVERLAP_ADD,
        operators.check_overlap_add,
        Kernels(reference.overlap_add, cpu.overlap_add, None),
        rules.OVERLAP_ADD,
    )
)
