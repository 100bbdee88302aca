"""QR factorisation: tsqr."""

from ...core.backend import Kernels
from ...core.operators import Operator, Sharding, register
from . import ascend, composed, cpu, reference, rules, samples, schemas

_TSQR = Kernels(reference.tsqr, cpu.tsqr, ascend.tsqr)
NATIVE_LAPACK_FORM = _TSQR._replace(cpu=cpu.tsqr_in_lapack_form)

TSQR = register(
    Operator(
        'tsqr(Tensor a, *, str mode="reduced", int? block_size=None) -> (Tensor Q, Tensor R)',
        schemas.check_tsqr,
        _TSQR,
        rules.TSQR,
        Sharding(core_ranks=(2,)),
        samples.TSQR,
    )
)
register(
    Operator(
        "_right_inverse(Tensor r) -> Tensor",
        composed.check_right_inverse,
        composed.right_inverse,
        rules.RIGHT_INVERSE,
    )
)
