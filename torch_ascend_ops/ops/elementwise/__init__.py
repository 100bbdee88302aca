"""floor_mod and complex."""

import torch

from ..._torch.dispatch import choose_overloads
from ...core.backend import Kernels
from ..common.operator import Operator, Sharding, register
from . import ascend, cpu, functions, operators, reference, rules, samples

_FLOOR_MOD = Kernels(reference.floor_mod, cpu.floor_mod, ascend.floor_mod)
_ELEMENTWISE = Sharding(core_ranks=(0, 0))

FLOOR_MOD = register(
    Operator(
        "floor_mod(Tensor a, Tensor b) -> Tensor",
        operators.check_floor_mod,
        _FLOOR_MOD,
        rules.FLOOR_MOD,
        _ELEMENTWISE,
        samples.FLOOR_MOD,
    )
)
for _schema in ("floor_mod.Scalar(Tensor a, Scalar b)", "floor_mod.Scalar_Tensor(Scalar a, Tensor b)"):
    register(
        Operator(f"{_schema} -> Tensor", operators.check_floor_mod, _FLOOR_MOD, rules.FLOOR_MOD, _ELEMENTWISE)
    )
choose_overloads(torch.ops.ascend.floor_mod, functions.overload_for)

COMPLEX = register(
    Operator(
        "complex(Tensor real, Tensor imag) -> Tensor",
        operators.check_complex,
        Kernels(reference.complex, cpu.complex, ascend.complex),
        rules.COMPLEX,
        _ELEMENTWISE,
        samples.COMPLEX,
    )
)
