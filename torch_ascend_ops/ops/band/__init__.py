"""Symmetric band matrices: ssbmv and solveh_banded."""

from ...core.backend import Kernels
from ..common.operator import Operator, Sharding, register
from . import ascend, composed, cpu, operators, reference, rules, samples

register(
    Operator(
        operators.SSBMV,
        operators.check_ssbmv,
        Kernels(reference.ssbmv, cpu.ssbmv, ascend.ssbmv),
        rules.SSBMV,
        Sharding(core_ranks=(2, 1, 1)),
        samples.SSBMV,
    )
)
register(
    Operator(
        operators.SOLVEH_BANDED,
        operators.check_solveh_banded,
        Kernels(reference.solveh_banded, cpu.solveh_banded, ascend.solveh_banded),
        rules.SOLVEH_BANDED,
        Sharding(core_ranks=(2, 1)),
        samples.SOLVEH_BANDED,
    )
)
register(
    Operator(
        composed.BAND_OUTER,
        composed.check_band_outer,
        composed.band_outer,
        rules.BAND_OUTER,
    )
)
