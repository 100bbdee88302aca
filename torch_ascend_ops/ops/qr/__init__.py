"""QR factorisation and least squares: the records of tsqr and lstsq."""

from ...core.backend import Kernels
from ..common.operator import Operator, Sharding, register
from . import (
    ascend,
    composed,
    cpu,
    least_squares,
    least_squares_rules,
    operators,
    reference,
    rules,
    samples,
)

_TSQR = Kernels(reference.tsqr, cpu.tsqr, ascend.tsqr)
NATIVE_LAPACK_FORM = _TSQR._replace(cpu=cpu.tsqr_in_lapack_form)

TSQR = register(
    Operator(
        operators.TSQR,
        operators.check_tsqr,
        _TSQR,
        rules.TSQR,
        Sharding(core_ranks=(2,)),
        samples.TSQR,
    )
)
register(
    Operator(
        composed.RIGHT_INVERSE,
        composed.check_right_inverse,
        composed.right_inverse,
        rules.RIGHT_INVERSE,
    )
)
register(
    Operator(
        operators.LSTSQ,
        operators.check_lstsq,
        least_squares.lstsq,
        least_squares_rules.LSTSQ,
        Sharding(core_ranks=(2, 2)),
        samples.LSTSQ,
    )
)
register(
    Operator(
        operators.JOINT_R,
        operators.check_joint_r,
        Kernels(reference.joint_r, cpu.joint_r, ascend.joint_r),
        rules=None,
    )
)
register(
    Operator(
        least_squares.GRAM_SOLVE,
        least_squares.check_gram_solve,
        least_squares.gram_solve,
        least_squares_rules.GRAM_SOLVE,
    )
)
