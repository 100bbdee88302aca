"""The choice between tsqr's two methods on Ascend."""

from ....ascend.soc import Soc
from .cholesky import CholeskyPlan, plan_cholesky
from .plan import MOST_TREE_COLUMNS, TsqrPlan, plan_tsqr, workspace_limit

# A badly conditioned matrix takes more passes than the estimate counts, so a near tie goes to the tree.
_LEAST_GAIN = 1.3


def choose_method(
    matrices: int, rows: int, columns: int, want_q: bool, block_size: int | None, soc: Soc
) -> TsqrPlan | CholeskyPlan:
    """Return the plan with the lower estimated time. Wide matrices must be within the tree's limit."""
    if columns > MOST_TREE_COLUMNS:
        return plan_cholesky(matrices, rows, columns, want_q, soc)
    tree = plan_tsqr(matrices, rows, columns, want_q, block_size, soc)
    if block_size is not None or rows < columns:
        return tree
    passes = plan_cholesky(matrices, rows, columns, want_q, soc)
    fits = passes.workspace_floats <= workspace_limit(matrices, rows, columns)
    return passes if fits and _LEAST_GAIN * passes.cycles(soc) < tree.cycles(soc) else tree
