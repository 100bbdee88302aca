"""Symmetric band matrices: ssbmv and solveh_banded."""

from ...core.backend import Kernels
from ..common.operator import Operator, Sharding, register
from . import ascend, composed, cpu, operators, reference, rules, samples

register(
    Operator(
        "ssbmv(Tensor a, Tensor x, Tensor? y=None, *, float alpha=1.0, float beta=1.0, bool upper=True)"
        " -> Tensor",
        operators.check_ssbmv,
        Kernels(reference.ssbmv, cpu.ssbmv, ascend.ssbmv),
        rules.SSBMV,
        Sharding(core_ranks=(2, 1, 1)),
        samples.SSBMV,
    )
)
register(
    Operator(
        "solveh_banded(Tensor a, Tensor b, *, bool upper=True) -> Tensor",
        operators.check_solveh_banded,
        Kernels(reference.solveh_banded, cpu.solveh_banded, ascend.solveh_banded),
        rules.SOLVEH_BANDED,
        Sharding(core_ranks=(2, 1)),
        samples.SOLVEH_BANDED,
    )
)
register(
    Operator(
        "_band_outer(Tensor x, Tensor z, SymInt[] shape, bool upper) -> Tensor",
        composed.check_band_outer,
        composed.band_outer,
        rules.BAND_OUTER,
    )
)
