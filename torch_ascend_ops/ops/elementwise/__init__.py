"""The records of floor_mod and complex."""

from ...core.backend import Kernels
from ..common.operator import Operator, Sharding, register
from . import ascend, cpu, operators, reference, rules, samples

_FLOOR_MOD = Kernels(reference.floor_mod, cpu.floor_mod, ascend.floor_mod)
_ELEMENTWISE = Sharding(core_ranks=(0, 0))

FLOOR_MOD = register(
    Operator(
        operators.FLOOR_MOD,
        operators.check_floor_mod,
        _FLOOR_MOD,
        rules.FLOOR_MOD,
        _ELEMENTWISE,
        samples.FLOOR_MOD,
    )
)
for _schema in operators.FLOOR_MOD_WITH_NUMBER:
    register(Operator(_schema, operators.check_floor_mod, _FLOOR_MOD, rules.FLOOR_MOD, _ELEMENTWISE))

COMPLEX = register(
    Operator(
        operators.COMPLEX,
        operators.check_complex,
        Kernels(reference.complex, cpu.complex, ascend.complex),
        rules.COMPLEX,
        _ELEMENTWISE,
        samples.COMPLEX,
    )
)
