"""Make tsqr take Cholesky QR, and read from a profile what the device decided."""

from typing import NamedTuple

from torch_ascend_ops.ops.qr.tiling.cholesky import plan_cholesky


def always_cholesky(matrices, rows, columns, want_q, block_size, soc):
    """A replacement for `choose_method`. It has no cache, so that a test may change the planner's rules."""
    return plan_cholesky.__wrapped__(matrices, rows, columns, want_q, soc)


class Decisions(NamedTuple):
    passes: int
    refined: bool = False
    perturbed: bool = False
    last_resort: bool = False


def decisions(profile, a):
    """A skipped launch writes nothing, and a pass that refines writes the matrix three times."""

    def written(name):
        launches = (each for each in profile.launches if each.kernel == f"cholesky_{name}")
        return [each.bytes_written for each in launches if each.bytes_written]

    refined = any(count >= 3 * a.nbytes for count in written("apply"))
    return Decisions(len(written("gram")), refined, bool(written("perturb")), bool(written("last_resort")))
