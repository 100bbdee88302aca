"""The choice between tsqr's two methods on Ascend."""

import functools

from ....ascend.soc import Soc
from .cholesky import CholeskyPlan, plan_cholesky
from .plan import MOST_TREE_COLUMNS, TsqrPlan, plan_tsqr, shared_size, workspace_limit

# A badly conditioned matrix takes more passes than the estimate counts, so a near tie goes to the tree.
_LEAST_GAIN = 1.3


def choose_method(
    matrices: int, rows: int, columns: int, want_q: bool, block_size: int | None, soc: Soc
) -> TsqrPlan | CholeskyPlan:
    """Return the plan with the lower estimated time. Wide matrices must be within the tree's limit."""
    if columns > MOST_TREE_COLUMNS:
        return plan_cholesky(matrices, rows, columns, want_q, soc)
    if block_size is None and rows >= columns:
        # The estimates for a similar size are at hand, and settle all but close cases.
        gain = _gain(shared_size(matrices), shared_size(rows), columns, want_q, soc)
        if _LEAST_GAIN / 2 < gain < 2 * _LEAST_GAIN:
            gain = _gain(matrices, rows, columns, want_q, soc)
        if gain > _LEAST_GAIN:
            passes = plan_cholesky(matrices, rows, columns, want_q, soc)
            if passes.workspace_floats <= workspace_limit(matrices, rows, columns):
                return passes
    return plan_tsqr(matrices, rows, columns, want_q, block_size, soc)


@functools.lru_cache(maxsize=1024)
def _gain(matrices: int, rows: int, columns: int, want_q: bool, soc: Soc) -> float:
    """Return the estimated time of the tree over that of Cholesky QR."""
    tree = plan_tsqr(matrices, rows, columns, want_q, None, soc)
    return tree.cycles(soc) / plan_cholesky(matrices, rows, columns, want_q, soc).cycles(soc)
