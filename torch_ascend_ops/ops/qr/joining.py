"""Copy [a | b] into one matrix, for kernels that cannot read the two in place."""

from ...core.program import Copy, Program
from ...core.views import View


def side_by_side(program: Program, a: View, b: View, r: View) -> View:
    """Return a copy of [a | b] that has the batch and the dtype of `r`."""
    joint = program.temporary((*r.shape[:-2], a.shape[-2], r.shape[-1]), r.dtype)
    columns = a.shape[-1]
    program.before += Copy(a, joint.narrow(-1, 0, columns)), Copy(b, joint.narrow(-1, columns, b.shape[-1]))
    return joint
