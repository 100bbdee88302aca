"""Singular values and symmetric eigenvalues: the records of svd and eigh."""

from ...core.backend import Kernels
from ..common.operator import Operator, Sharding, register
from . import ascend, cpu, native, operators, reference, rules, samples

SVD = register(
    Operator(
        operators.SVD,
        operators.check_svd,
        Kernels(reference.svd, cpu.svd, ascend.svd, native.svd_steps),
        rules.SVD,
        Sharding(core_ranks=(2,)),
        samples.SVD,
    )
)
EIGH = register(
    Operator(
        operators.EIGH,
        operators.check_eigh,
        Kernels(reference.eigh, cpu.eigh, ascend.eigh, native.eigh_steps),
        rules.EIGH,
        Sharding(core_ranks=(2,)),
        samples.EIGH,
    )
)
